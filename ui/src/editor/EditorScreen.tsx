import { useQuery } from "@tanstack/react-query";
import { FileQuestion } from "lucide-react";
import { useEffect } from "react";
import { api, catalogQuery, got, query, type Schemas, stem } from "../api/client";
import { Button } from "../kit/Button";
import { Empty, Loading, Notice } from "../kit/States";
import { RunView } from "../run/RunView";
import { t } from "../shell/language";
import { link } from "../shell/route";
import { EditorContext, useEditorState } from "./context";
import { Dragging } from "./Dragging";
import { GraphView } from "./GraphView";
import { RowsView } from "./RowsView";
import { SidePanel } from "./SidePanel";
import { StepList } from "./StepList";
import { TopBar } from "./TopBar";
import type { Doc } from "./useFlow";
import { useShortcuts } from "./useShortcuts";
import { YamlView } from "./YamlView";

const VIEWS = { data: RowsView, graph: GraphView, yaml: YamlView, run: RunView };

export function EditorScreen({ query: given }: { query: URLSearchParams }) {
  const flow = given.get("path") ?? "";
  const catalog = useQuery(catalogQuery);
  const doc = useQuery({
    queryKey: ["flow", flow],
    queryFn: () => got(api.GET("/api/flow", query({ flow }))),
    staleTime: Infinity,
    gcTime: 0,
  });
  const error = doc.error ?? catalog.error;
  if (error)
    return (
      <Empty icon={FileQuestion} title={error.message}>
        <a href={link("")}>{t("Back to the flows", "返回流程列表")}</a>
      </Empty>
    );
  if (!doc.data || !catalog.data) return <Loading />;
  return <Editor key={flow} first={doc.data} catalog={catalog.data} caller={given.get("from")} />;
}

function Editor(props: { first: Doc; catalog: Schemas["Catalog"]; caller: string | null }) {
  const editor = useEditorState(props.first, props.catalog);
  useShortcuts(editor);
  useEffect(() => {
    document.title = `${stem(props.first.path)} · Windrow`;
  }, [props.first.path]);
  const View = VIEWS[editor.tab];
  return (
    <EditorContext value={editor}>
      <main className="editor">
        <TopBar caller={props.caller} />
        {editor.offline && <Notice tone="bad">{editor.offline}</Notice>}
        {editor.refused && (
          <Notice
            tone="warn"
            action={<Button onClick={editor.dismissRefused}>{t("Dismiss", "关闭")}</Button>}
          >
            {t("This was not saved. Copy what you still need:", "以下内容没有保存，请复制仍然需要的部分：")}
            <textarea
              readOnly
              className="refused"
              aria-label={t("Not saved", "未保存的内容")}
              value={editor.refused}
            />
          </Notice>
        )}
        <Dragging>
          <div className="panes">
            <StepList />
            <div className="stage">
              <View />
            </div>
            {["data", "graph"].includes(editor.tab) && <SidePanel />}
          </div>
        </Dragging>
      </main>
    </EditorContext>
  );
}
