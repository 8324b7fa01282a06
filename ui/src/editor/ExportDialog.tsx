import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { stem, tablesQuery } from "../api/client";
import { listed } from "../form/schema";
import { Dialog, Labelled } from "../kit/Dialog";
import { Notice } from "../kit/States";
import { Tabs } from "../kit/Tabs";
import { t } from "../shell/language";
import { ConnectionDialog } from "../workspace/ConnectionDialog";
import { DatabaseChoice } from "../workspace/DatabaseChoice";
import { type NewStep, type Step, useEditor } from "./context";
import { cellOf } from "./steps";
import { areLinks, filled } from "./suggestions";
import type { Edit } from "./useFlow";

const ID = /^(id|ID|Id|uuid|sku|isbn|code|UUID|SKU|ISBN|Code)$|_id$|[a-z]Id$|编号|代码|编码/;

/** A `write_table` step as the dialog's choices, unless it does more than they can say. */
function storedBy(step?: Step) {
  const { db = "", table, mode = "append", key } = step?.options ?? {};
  const [, name, per] = /^([^{}]+?)(?:_\{([^{}]+)\})?$/.exec(String(table ?? "")) ?? [];
  const way = mode === "upsert" && listed(key).length === 1 ? `key:${listed(key)[0]}` : String(mode);
  return name && /^(append$|replace$|key:)/.test(way) ? { db: String(db), table: name, per, way } : undefined;
}

/** Adds a destination at the end of the flow, and runs it. */
export function ExportDialog({ onClose }: { onClose: () => void }) {
  const editor = useEditor();
  const { doc, preview } = editor;
  const last = useQuery({
    queryKey: ["last rows", doc.version],
    queryFn: async () => (await preview.at(doc, doc.steps.length - 1)).table,
    gcTime: 0,
  }).data;
  // A code that is unique in the first file may come again in the next, and its rows would be merged.
  const idsHold = !last?.partial || doc.steps.some(({ name }) => editor.kinds.get(name)?.group === "web");
  const proposed = last?.columns.find(
    ({ name, distinct }, index) =>
      distinct === last.height &&
      distinct > 1 &&
      ((idsHold && ID.test(name)) || areLinks(filled(last.values[index]))),
  )?.name;
  const name = stem(doc.path).replace(/[{}$]/g, "");
  const before = storedBy(doc.steps.findLast(({ name }) => name === "write_table"));
  const [format, setFormat] = useState(before ? "db" : "xlsx");
  const [db, setDb] = useState(before?.db ?? "");
  const [table, setTable] = useState(before?.table ?? name.replace(/[^\p{L}\d]+/gu, "_"));
  const [chosen, setChosen] = useState(before?.way);
  const [per, setPer] = useState(before?.per ?? "");
  const [skipping, setSkipping] = useState<boolean>();
  const [adding, setAdding] = useState(false);
  const tables = useQuery({ ...tablesQuery(db), enabled: format === "db" });
  const exists = tables.data?.some((each) =>
    per
      ? each.toLowerCase().startsWith(`${table.toLowerCase()}_`)
      : each.toLowerCase() === table.toLowerCase(),
  );
  const target = per ? `${table}_${cellOf(per)}` : table;
  const parts = last?.columns.filter(
    ({ distinct, filled }) => distinct <= 60 && distinct < filled && filled === last.height,
  );
  const example = parts?.find(({ name }) => name === per)?.top[0]?.value;
  const way = chosen ?? (proposed ? `key:${proposed}` : tables.data && !exists ? "replace" : "append");
  const path = `${t("output", "导出")}/${name}.${format}`;
  // Known records are best dropped before their detail pages are fetched.
  const key = format === "db" && way.startsWith("key:") ? way.slice(4) : "";
  const details = doc.steps.findIndex(
    ({ name, options }) => key && name === "fetch" && options.url === cellOf(key),
  );
  const sieve = doc.steps.findIndex(({ name }) => name === "only_new");
  const skip = skipping ?? sieve >= 0;

  async function run() {
    const storing = key ? { mode: "upsert", key: [key] } : { mode: way };
    const sink: NewStep =
      format === "db"
        ? { name: "write_table", options: { ...(db && { db }), table: target, ...storing } }
        : { name: "write_file", options: { path } };
    const at = doc.steps.findIndex(
      ({ name, options }) =>
        name === sink.name &&
        (options.path === path || (options.table === target && (options.db ?? "") === db)),
    );
    const values = { ...(format === "db" && { key: null }), ...sink.options, enabled: null };
    const edits: Edit[] = [
      at < 0 ? { op: "insert", at: doc.steps.length, steps: [sink] } : { op: "update", at, values },
    ];
    if (details >= 0 && skip && sieve < 0)
      edits.push({ op: "insert", at: details, steps: [{ name: "only_new", options: { key } }] });
    if (details >= 0 && !skip && sieve >= 0) edits.push({ op: "remove", steps: [sieve] });
    if (await editor.edit(edits, ({ steps }) => [steps.length - 1])) await editor.start();
  }
  if (adding) return <ConnectionDialog onSaved={setDb} onClose={() => setAdding(false)} />;
  return (
    <Dialog
      title={t("Export all rows", "导出全部数据")}
      onClose={onClose}
      submit={{
        label: t("Run and export", "运行并导出"),
        action: run,
        disabled: format !== "db" && sieve >= 0,
      }}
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
          <div className="pairs">
            <Labelled label={t("Table", "表名")}>
              <input required value={table} onChange={(event) => setTable(event.target.value)} />
            </Labelled>
            <Labelled label={t("Split", "分表")}>
              <select value={per} onChange={(event) => setPer(event.target.value)}>
                <option value="">{t("One table", "全部写入一张表")}</option>
                {parts?.map(({ name }) => (
                  <option key={name} value={name}>
                    {t(`A table for each "${name}"`, `每个“${name}”一张表`)}
                  </option>
                ))}
              </select>
            </Labelled>
          </div>
          {per && <small>{t(`Such as ${table}_${example}`, `例如 ${table}_${example}`)}</small>}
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
          {details >= 0 && (
            <label className="row">
              <input type="checkbox" className="switch" checked={skip} onChange={() => setSkipping(!skip)} />
              {t("Later runs fetch only new records", "以后只抓新增的记录（增量抓取）")}
            </label>
          )}
          {tables.error && <Notice tone="bad">{tables.error.message}</Notice>}
          {exists && table !== before?.table && (
            <Notice tone="warn">{t("This table exists already.", "这张表已经存在。")}</Notice>
          )}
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
      {format !== "db" && sieve >= 0 && (
        <Notice tone="warn">
          {t(
            "This flow fetches only new records. For a file of all of them, start from its table: Flows, Pick a table.",
            "这个流程只抓新增的记录。要导出全部记录，请在首页点“选择数据表”，从它写入的表导出。",
          )}
        </Notice>
      )}
    </Dialog>
  );
}
