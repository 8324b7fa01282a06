import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { tablesQuery } from "../api/client";
import { listed } from "../form/schema";
import { Labelled } from "../kit/Dialog";
import { Notice } from "../kit/States";
import { t } from "../shell/language";
import { DatabaseChoice } from "../workspace/DatabaseChoice";
import { type NewStep, type Port, type Step, useEditor } from "./context";
import { KeyChoice } from "./KeyChoice";
import { PartChoice } from "./PartChoice";
import { cellOf } from "./steps";
import { areLinks, filled } from "./suggestions";
import type { Doc, Edit } from "./useFlow";

const ID = /^(id|ID|Id|uuid|sku|isbn|code|UUID|SKU|ISBN|Code)$|_id$|[a-z]Id$|编号|代码|编码/;

/** A `write_table` step as the dialog's choices. */
function storedBy(step?: Step) {
  const { db = "", table, mode = "append", key, within = null } = step?.options ?? {};
  const [, name = table, per] = /^([^{}]+?)(?:_\{([^{}]+)\})?$/.exec(String(table ?? "")) ?? [];
  if (!name) return undefined;
  return {
    db: String(db),
    table: String(name),
    per,
    mode: String(mode),
    key: listed(key).map(String),
    within,
  };
}

/** Adds or removes the step that drops known records before their detail pages are fetched. */
function sieving({ steps }: Doc, key: string, wanted: boolean): Edit[] {
  if (!wanted) return [{ op: "remove", steps: [steps.findIndex(({ name }) => name === "only_new")] }];
  const at = steps.findIndex(({ name, options }) => name === "fetch" && options.url === cellOf(key));
  return [{ op: "insert", at, steps: [{ name: "only_new", options: { key } }] }];
}

export const readsOnlyNewRows = ({ steps }: Doc) =>
  steps.some(({ name, options }) => name === "read_table" && options.since);

interface Wanted {
  shown: Port;
  /** What to name a new table after. */
  name: string;
  /** The destination that these rows have. */
  own?: Step;
  /** Whether the rows are to go to a table, and not to a file. */
  isChosen: boolean;
  onAddConnection: () => void;
}

/** The Export dialog's choices for a database, which outlast a visit to its other tabs. */
export function useTableExport({ shown, name, own, isChosen, onAddConnection }: Wanted) {
  const editor = useEditor();
  const { doc, preview } = editor;
  const last = preview.data?.table;
  // A code that is unique in the first file may come again in the next, and its rows would be merged.
  const idsHold = !last?.partial || doc.steps.some(({ name }) => editor.kinds.get(name)?.group === "web");
  const proposed = last?.columns.find(
    ({ name, distinct }, index) =>
      distinct === last.height &&
      distinct > 1 &&
      ((idsHold && ID.test(name)) || areLinks(filled(last.values[index]))),
  )?.name;
  const before = storedBy(own);
  const read = doc.steps.map(
    ({ name, options }) => name === "read_table" && String(options.table).toLowerCase(),
  );
  const usual = name.replace(/[^\p{L}\d]+/gu, "_");
  const readsOnlyNew = readsOnlyNewRows(doc);
  const [db, setDb] = useState(before?.db ?? "");
  const [table, setTable] = useState(
    before?.table ?? (read.includes(usual.toLowerCase()) ? `${usual}_${t("cleaned", "清洗后")}` : usual),
  );
  const [chosenMode, setMode] = useState(before?.mode);
  const [chosenKey, setKey] = useState(before?.key.length ? before.key : undefined);
  const [per, setPer] = useState(before?.per ?? "");
  const [within, setWithin] = useState<unknown>(before?.within ?? null);
  const [skipping, setSkipping] = useState<boolean>();
  const tables = useQuery({ ...tablesQuery(db), enabled: isChosen });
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
  const mode =
    chosenMode ?? (proposed ? "upsert" : tables.data && !exists && !readsOnlyNew ? "replace" : "append");
  const keyed = isChosen && !["append", "replace"].includes(mode);
  const mirrors = keyed && ["sync", "history"].includes(mode);
  const key = keyed ? (chosenKey ?? listed(proposed).map(String)) : [];
  // Known records are best dropped before their detail pages are fetched.
  const details = doc.steps.findIndex(
    ({ name, options }) => key.length === 1 && name === "fetch" && options.url === cellOf(String(key[0])),
  );
  // One that only a digest reads leaves the other rows whole.
  const sieve = doc.steps.findIndex(
    ({ name }, at) => name === "only_new" && doc.steps[at + 1]?.name !== "send_digest",
  );
  // Records that are skipped would look gone.
  const skip = !mirrors && (skipping ?? sieve >= 0);
  const onlyNew = readsOnlyNew || sieve >= 0;
  const lacksRows = mirrors ? readsOnlyNew || (sieve >= 0 && details < 0) : onlyNew && !isChosen;
  const storing = { mode, key: keyed ? key : null, within: mirrors ? within : null };
  const sink: NewStep = { name: "write_table", options: { db: db || null, table: target, ...storing } };
  const fields = (
    <>
      <DatabaseChoice value={db} onChange={setDb} onAdd={onAddConnection} />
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
        <select value={mode} onChange={(event) => setMode(event.target.value)}>
          <option value="append">{t("Add all rows", "追加所有行")}</option>
          <option value="replace">{t("Replace the whole table", "替换整张表")}</option>
          <option value="upsert">{t("Add or update by a key", "按键新增或更新，不产生重复")}</option>
          <option value="sync">
            {t("Update by a key, and delete what is gone", "按键同步，删除已消失的行")}
          </option>
          <option value="history">{t("Keep a history of every change", "保留历史，记录每一次变化")}</option>
          {before?.mode === "insert_new" && (
            <option value="insert_new">{t("Add only new keys", "只新增没有的键")}</option>
          )}
        </select>
      </Labelled>
      {keyed && <KeyChoice table={last} value={key} onChange={setKey} />}
      {mirrors && <PartChoice columns={parts?.map(({ name }) => name)} value={within} onChange={setWithin} />}
      {details >= 0 && !mirrors && (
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
  );
  return {
    sink,
    fields,
    proposed,
    setDb,
    mirrors,
    lacksRows,
    // The proposed key comes from the rows, so it waits for them.
    isUnready: (keyed && !key.length) || (isChosen && !chosenMode && preview.busy),
    async updateSieve() {
      if (details >= 0 && skip !== sieve >= 0)
        await editor.edit((now) => sieving(now, String(key[0]), skip), [shown.step + (skip ? 1 : -1)]);
    },
  };
}
