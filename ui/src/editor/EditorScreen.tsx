import { useQuery } from "@tanstack/react-query";
import { FileQuestion } from "lucide-react";
import { useEffect } from "react";
import { api, catalogQuery, got, query, type Schemas, stem } from "../api/client";
import { JobEditor } from "../canvas/JobEditor";
import { Empty, Loading } from "../kit/States";
import { RunView } from "../run/RunView";
import { t } from "../shell/language";
import { link } from "../shell/route";
import { EditorContext, useEditorState } from "./context";
import { Dragging } from "./Dragging";
import { Unsaved } from "./FileParts";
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
  useEffect(() => {
    document.title = `${stem(flow)} · Windrow`;
  }, [flow]);
  const error = doc.error ?? catalog.error;
  if (error)
    return (
      <Empty icon={FileQuestion} title={error.message}>
        <a href={link("")}>{t("Back to the flows", "返回流程列表")}</a>
      </Empty>
    );
  if (!doc.data || !catalog.data) return <Loading />;
  if (doc.data.is_job) return <JobEditor key={flow} first={doc.data} catalog={catalog.data} />;
  return <Editor key={flow} first={doc.data} catalog={catalog.data} caller={given.get("from")} />;
}

function Editor(props: { first: Doc; catalog: Schemas["Catalog"]; caller: string | null }) {
  const editor = useEditorState(props.first, props.catalog);
  useShortcuts(editor);
  const View = VIEWS[editor.tab];
  return (
    <EditorContext value={editor}>
      <main className="editor">
        <TopBar caller={props.caller} />
        <Unsaved file={editor} />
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
