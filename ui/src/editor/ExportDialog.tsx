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
import { type NewStep, type Port, type Step, useEditor } from "./context";
import { DigestDialog } from "./DigestDialog";
import { ExportEffects, useDestinations } from "./ExportEffects";
import { KeyChoice } from "./KeyChoice";
import { PartChoice } from "./PartChoice";
import { cellOf, outputName } from "./steps";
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
  const branch =
    shown.output || (destinations.all?.some(({ is_own }) => !is_own) ? String(shown.step + 1) : "");
  const name = [stem(doc.path), outputName(branch)].filter(Boolean).join("-").replace(/[{}$]/g, "");
  // A disabled destination may be that of the flow which this one is a copy of.
  const own = destinations.all?.findLast(({ is_own, step }) => is_own && step.wiring.enabled !== false)?.step;
  const before = storedBy(own);
  const [, ownPath, ownFormat] = /^(.+)\.(xlsx|csv|json)$/.exec(String(own?.options.path)) ?? [];
  const read = doc.steps.map(
    ({ name, options }) => name === "read_table" && String(options.table).toLowerCase(),
  );
  const usual = name.replace(/[^\p{L}\d]+/gu, "_");
  const readsOnlyNew = doc.steps.some(({ name, options }) => name === "read_table" && options.since);
  const [format, setFormat] = useState(before || readsOnlyNew ? "db" : (ownFormat ?? "xlsx"));
  const [file, setFile] = useState(ownPath ?? `${t("output", "导出")}/${name}`);
  const [db, setDb] = useState(before?.db ?? "");
  const [table, setTable] = useState(
    before?.table ?? (read.includes(usual.toLowerCase()) ? `${usual}_${t("cleaned", "清洗后")}` : usual),
  );
  const [chosenMode, setMode] = useState(before?.mode);
  const [chosenKey, setKey] = useState(before?.key.length ? before.key : undefined);
  const [per, setPer] = useState(before?.per ?? "");
  const [within, setWithin] = useState<unknown>(before?.within ?? null);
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
  const mode =
    chosenMode ?? (proposed ? "upsert" : tables.data && !exists && !readsOnlyNew ? "replace" : "append");
  const keyed = format === "db" && !["append", "replace"].includes(mode);
  const mirrors = keyed && ["sync", "history"].includes(mode);
  const key = keyed ? (chosenKey ?? listed(proposed).map(String)) : [];
  const path = `${file}.${format}`;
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
  const lacksRows = mirrors ? readsOnlyNew || (sieve >= 0 && details < 0) : onlyNew && format !== "db";
  const storing = { mode, key: keyed ? key : null, within: mirrors ? within : null };
  const sink: NewStep =
    format === "db"
      ? { name: "write_table", options: { db: db || null, table: target, ...storing } }
      : { name: "write_file", options: { path } };

  async function run() {
    const replaced = destinations.all?.filter(({ stays }) => !stays).map(({ at }) => at);
    if (!(await editor.edit([{ op: "export", shown, sink, replaced }]))) return;
    if (details >= 0 && skip !== sieve >= 0)
      await editor.edit((now) => sieving(now, String(key[0]), skip), [shown.step + (skip ? 1 : -1)]);
    await editor.start();
  }
  if (adding) return <ConnectionDialog onSaved={setDb} onClose={() => setAdding(false)} />;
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
        disabled: !destinations.all || lacksRows || (keyed && !key.length),
      }}
    >
      {tabs}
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
            <select value={mode} onChange={(event) => setMode(event.target.value)}>
              <option value="append">{t("Add all rows", "追加所有行")}</option>
              <option value="replace">{t("Replace the whole table", "替换整张表")}</option>
              <option value="upsert">{t("Add or update by a key", "按键新增或更新，不产生重复")}</option>
              <option value="sync">
                {t("Update by a key, and delete what is gone", "按键同步，删除已消失的行")}
              </option>
              <option value="history">
                {t("Keep a history of every change", "保留历史，记录每一次变化")}
              </option>
              {before?.mode === "insert_new" && (
                <option value="insert_new">{t("Add only new keys", "只新增没有的键")}</option>
              )}
            </select>
          </Labelled>
          {keyed && <KeyChoice table={last} value={key} onChange={setKey} />}
          {mirrors && (
            <PartChoice columns={parts?.map(({ name }) => name)} value={within} onChange={setWithin} />
          )}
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
      <ExportEffects shown={shown} sink={sink} destinations={destinations} />
    </Dialog>
  );
}
