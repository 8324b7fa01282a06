import { useQuery } from "@tanstack/react-query";
import { FileUp, FolderUp, Plus } from "lucide-react";
import { useState } from "react";
import { api, got, query, upload, workspaceQuery } from "../api/client";
import { Button } from "../kit/Button";
import { chooseFiles } from "../kit/files";
import { TextInput } from "../kit/TextInput";
import { t } from "../shell/language";
import { ConnectionDialog } from "../workspace/ConnectionDialog";
import { type Step, useEditor } from "./context";
import { fromFlow, withParams } from "./steps";

/** The sheets of the workbook that a step reads. */
export function useSheets(step: Step) {
  const { doc, params } = useEditor();
  const path = withParams(String(step.options.path ?? ""), { ...doc.params, ...params });
  return useQuery({
    queryKey: ["sheets", doc.path, path],
    queryFn: () => got(api.GET("/api/sheets", query({ flow: doc.path, path }))),
    enabled: step.name.startsWith("read_") && path !== "",
  }).data;
}

/** What goes below an option's field: the value of the parameter that it names, and ways to fill it. */
export function OptionHelp(props: { name: string; step: Step; at: number; suggestions?: string[] }) {
  const { name, step, at } = props;
  const { doc, edit, update, kinds, preview } = useEditor();
  const [connecting, setConnecting] = useState(false);
  const connections = useQuery(workspaceQuery).data?.connections ?? {};
  const named = /^\$\{([^{}]+)\}$/.exec(String(step.options[name]))?.[1] ?? "";
  const param = Object.hasOwn(doc.params, named) ? named : null;
  const value = String((param ? doc.params[param] : step.options[name]) ?? "");
  const set = (text: string) =>
    param
      ? edit(({ params }) => [{ op: "configure", values: { params: { ...params, [param]: text } } }])
      : update(at, { [name]: text });
  async function choose(folder: boolean) {
    const chosen = await chooseFiles(folder);
    if (chosen.length) await set(fromFlow(doc.path, (await upload(chosen)).path));
  }
  return (
    <>
      {param && (
        <div className="row">
          <code className="muted">{param} =</code>
          <TextInput
            className="grow"
            aria-label={param}
            value={value}
            suggestions={props.suggestions}
            onCommit={set}
          />
        </div>
      )}
      {name === "path" && kinds.get(step.name)?.source && (
        <div className="wrap">
          <Button icon={FileUp} onClick={() => choose(false)}>
            {t("Files…", "选择文件…")}
          </Button>
          <Button icon={FolderUp} onClick={() => choose(true)}>
            {t("Folder…", "选择文件夹…")}
          </Button>
        </div>
      )}
      {name === "db" && !(value in connections) && !/:\/\/|\$\{/.test(value) && (
        <Button icon={Plus} onClick={() => setConnecting(true)}>
          {value ? t(`Set up "${value}"`, `设置连接“${value}”`) : t("New connection", "新建连接")}
        </Button>
      )}
      {connecting && (
        <ConnectionDialog
          name={value}
          onSaved={(saved) => (saved === value ? preview.refresh({ recompute: true }) : set(saved))}
          onClose={() => setConnecting(false)}
        />
      )}
    </>
  );
}
