import { useEffect, useRef, useState } from "react";
import { stem } from "../api/client";
import { Dialog, Labelled } from "../kit/Dialog";
import { Notice } from "../kit/States";
import { Tabs } from "../kit/Tabs";
import { t } from "../shell/language";
import { ConnectionDialog } from "../workspace/ConnectionDialog";
import { type NewStep, type Port, useEditor } from "./context";
import { DigestDialog } from "./DigestDialog";
import { ExportEffects, useDestinations } from "./ExportEffects";
import { ExportForecast } from "./ExportForecast";
import { outputName } from "./steps";
import { readsOnlyNewRows, useTableExport } from "./useTableExport";

interface Props {
  /** By default, the rows on the screen. */
  rows?: Port;
  onClose: () => void;
}

/** Gives the rows a destination, in place of the one that they had, and runs the flow. */
export function ExportDialog({ rows, onClose }: Props) {
  const editor = useEditor();
  const shown = rows ?? editor.shown;
  const destinations = useDestinations(shown);
  const [opened, setOpened] = useState(false);
  // The choices go by the rows, whose file may have changed since they were read.
  const { refresh } = useRef(editor.preview).current;
  useEffect(() => void refresh({}), [refresh]);
  if (destinations.all && !opened) setOpened(true);
  return opened && <Choices shown={shown} destinations={destinations} onClose={onClose} />;
}

function Choices(props: {
  shown: Port;
  destinations: ReturnType<typeof useDestinations>;
  onClose: () => void;
}) {
  const { shown, destinations, onClose } = props;
  const editor = useEditor();
  const { doc } = editor;
  const branch =
    shown.output || (destinations.all?.some(({ is_own }) => !is_own) ? String(shown.step + 1) : "");
  const name = [stem(doc.path), outputName(branch)].filter(Boolean).join("-").replace(/[{}$]/g, "");
  // A disabled destination may be that of the flow which this one is a copy of.
  const own = destinations.all?.findLast(({ is_own, step }) => is_own && step.wiring.enabled !== false)?.step;
  const [, ownPath, ownFormat] = /^(.+)\.(xlsx|csv|json)$/.exec(String(own?.options.path)) ?? [];
  const [format, setFormat] = useState(
    own?.name === "write_table" || readsOnlyNewRows(doc) ? "db" : (ownFormat ?? "xlsx"),
  );
  const [file, setFile] = useState(ownPath ?? `${t("output", "导出")}/${name}`);
  const [adding, setAdding] = useState(false);
  const table = useTableExport({
    shown,
    name,
    own,
    isChosen: format === "db",
    onAddConnection: () => setAdding(true),
  });
  const { proposed, lacksRows, mirrors } = table;
  const sink: NewStep =
    format === "db" ? table.sink : { name: "write_file", options: { path: `${file}.${format}` } };

  const replaced = destinations.all?.filter(({ stays }) => !stays).map(({ at }) => at);
  const edit = { op: "export" as const, shown, sink, replaced };
  const isReady = destinations.all && !lacksRows && !table.isUnready;

  async function run() {
    if (!(await editor.edit([edit]))) return;
    await table.updateSieve();
    await editor.start();
  }
  if (adding) return <ConnectionDialog onSaved={table.setDb} onClose={() => setAdding(false)} />;
  const tabs = (
    <Tabs
      value={format}
      onChange={setFormat}
      tabs={[
        ["xlsx", "Excel"],
        ["csv", "CSV"],
        ["json", "JSON"],
        ["db", t("Database", "数据库")],
        ["digest", t("Mail or chat", "邮件或群聊")],
      ]}
    />
  );
  if (format === "digest") return <DigestDialog {...{ shown, tabs, proposed, onClose }} />;
  return (
    <Dialog
      title={t("Export all rows", "导出全部数据")}
      onClose={onClose}
      submit={{
        label: t("Run and export", "运行并导出"),
        action: run,
        disabled: !isReady,
      }}
    >
      {tabs}
      {format === "db" ? (
        table.fields
      ) : (
        <Labelled label={t("Saved in the workspace as", "保存到工作区的")}>
          <div className="row">
            <input required className="grow" value={file} onChange={(event) => setFile(event.target.value)} />
            <code>.{format}</code>
          </div>
        </Labelled>
      )}
      {lacksRows && mirrors && (
        <Notice tone="warn">
          {t(
            "This flow reads only new records, so it cannot tell which are gone.",
            "这个流程只读取新增的记录，无法得知哪些已消失。",
          )}
        </Notice>
      )}
      {lacksRows && !mirrors && (
        <Notice tone="warn">
          {t(
            "This flow fetches only new records. For a file of all of them, start from its table: Flows, Pick a table.",
            "这个流程只抓新增的记录。要导出全部记录，请在首页点“选择数据表”，从它写入的表导出。",
          )}
        </Notice>
      )}
      {isReady && <ExportForecast edit={edit} />}
      <ExportEffects shown={shown} sink={sink} destinations={destinations} />
    </Dialog>
  );
}
