import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { stem, tablesQuery } from "../api/client";
import { Dialog, Labelled } from "../kit/Dialog";
import { Notice } from "../kit/States";
import { Tabs } from "../kit/Tabs";
import { t } from "../shell/language";
import { ConnectionDialog } from "../workspace/ConnectionDialog";
import { DatabaseChoice } from "../workspace/DatabaseChoice";
import { type NewStep, useEditor } from "./context";
import { areLinks, filled } from "./suggestions";

const ID = /^(id|uuid|sku|isbn|code)$|编号|代码|编码/i;

/** Adds a destination at the end of the flow, and runs it. */
export function ExportDialog({ onClose }: { onClose: () => void }) {
  const editor = useEditor();
  const { doc, preview } = editor;
  const last = useQuery({
    queryKey: ["last rows", doc.version],
    queryFn: async () => (await preview.at(doc, doc.steps.length - 1)).table,
    gcTime: 0,
  }).data;
  const proposed = last?.columns.find(
    ({ name, distinct }, index) =>
      distinct === last.height && distinct > 1 && (ID.test(name) || areLinks(filled(last.values[index]))),
  )?.name;
  const name = stem(doc.path).replace(/[{}$]/g, "");
  const [format, setFormat] = useState("xlsx");
  const [db, setDb] = useState("");
  const [table, setTable] = useState(name.replace(/[^\p{L}\d]+/gu, "_"));
  const [chosen, setChosen] = useState<string>();
  const [adding, setAdding] = useState(false);
  const tables = useQuery({ ...tablesQuery(db), enabled: format === "db" });
  const exists = tables.data?.some((each) => each.toLowerCase() === table.toLowerCase());
  const way = chosen ?? (proposed ? `key:${proposed}` : tables.data && !exists ? "replace" : "append");
  const path = `${t("output", "导出")}/${name}.${format}`;

  async function run() {
    const storing = way.startsWith("key:") ? { mode: "upsert", key: [way.slice(4)] } : { mode: way };
    const sink: NewStep =
      format === "db"
        ? { name: "write_table", options: { ...(db && { db }), table, ...storing } }
        : { name: "write_file", options: { path } };
    const at = doc.steps.findIndex(
      ({ name, options }) =>
        name === sink.name &&
        (options.path === path || (options.table === table && (options.db ?? "") === db)),
    );
    const values = { ...(format === "db" && { key: null }), ...sink.options, enabled: null };
    if (await (at < 0 ? editor.insert([sink], doc.steps.length) : editor.update(at, values)))
      await editor.start();
  }
  if (adding) return <ConnectionDialog onSaved={setDb} onClose={() => setAdding(false)} />;
  return (
    <Dialog
      title={t("Export all rows", "导出全部数据")}
      onClose={onClose}
      submit={{ label: t("Run and export", "运行并导出"), action: run }}
    >
      <Tabs
        value={format}
        onChange={setFormat}
        tabs={[
          ["xlsx", "Excel"],
          ["csv", "CSV"],
          ["json", "JSON"],
          ["db", t("Database", "数据库")],
        ]}
      />
      {format === "db" ? (
        <>
          <DatabaseChoice value={db} onChange={setDb} onAdd={() => setAdding(true)} />
          <Labelled label={t("Table", "表名")}>
            <input required value={table} onChange={(event) => setTable(event.target.value)} />
          </Labelled>
          <Labelled label={t("On each run", "每次运行时")}>
            <select value={way} onChange={(event) => setChosen(event.target.value)}>
              <option value="append">{t("Add all rows", "追加所有行")}</option>
              <option value="replace">{t("Replace the whole table", "替换整张表")}</option>
              {last?.columns.map(({ name }) => (
                <option key={name} value={`key:${name}`}>
                  {t(`Add or update by "${name}"`, `按“${name}”新增或更新，不产生重复`)}
                </option>
              ))}
            </select>
          </Labelled>
          {tables.error && <Notice tone="bad">{tables.error.message}</Notice>}
          {exists && <Notice tone="warn">{t("This table exists already.", "这张表已经存在。")}</Notice>}
        </>
      ) : (
        <p className="muted">
          {t(
            "The whole flow runs, and its rows are saved in the workspace as ",
            "将完整运行一遍流程，结果保存到工作区的 ",
          )}
          <code>{path}</code>
        </p>
      )}
    </Dialog>
  );
}
