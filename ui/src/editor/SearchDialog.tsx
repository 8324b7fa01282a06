import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { FileUp, Table2 } from "lucide-react";
import { useState } from "react";
import { api, got, query } from "../api/client";
import { TablePicker } from "../home/TablePicker";
import { Button } from "../kit/Button";
import { Dialog, Labelled } from "../kit/Dialog";
import { Notice } from "../kit/States";
import { Tabs } from "../kit/Tabs";
import { complain } from "../kit/toast";
import { count, t } from "../shell/language";
import { type NewStep, useEditor } from "./context";
import { getAllPages, loneAddress, optionsFor, readList, sampleAt, seekMissingPager } from "./crawling";
import { FormFields } from "./FormFields";
import { chooseFileSource, tableSource } from "./sources";
import { freeName, lineAbove, literal } from "./steps";
import type { Edit } from "./useFlow";

/** What says which page a request is for. Its other options hold for a search too. */
const OF_THE_PAGE =
  "url method form form_page form_tokens json body encoding paging split actions expect".split(" ");
const ROW_NUMBER = /^(序号|编号|行号|no\.?|id|#)$/i;

/** Makes step `at` search by the element `box` of its page: for typed words, or for a column. */
export function SearchDialog(props: { at: number; page: string; box: number }) {
  const editor = useEditor();
  const { doc } = editor;
  const [at, setAt] = useState(props.at);
  const source = doc.steps[lineAbove(doc, at)[0] ?? -1];
  const hasTable = !!source && !["urls", "rows"].includes(source.name);
  const [way, setWay] = useState<"typed" | "column">(hasTable ? "column" : "typed");
  const [typed, setTyped] = useState(typeof source?.options.rows === "string" ? source.options.rows : "");
  const [chosen, setChosen] = useState("");
  const [values, setValues] = useState<Record<number, string>>({});
  const [busy, setBusy] = useState(false);
  const [picking, setPicking] = useState(false);
  const { data: given = [] } = useQuery({
    queryKey: ["given", doc.version, at],
    queryFn: async () => (await sampleAt(editor, at)).given.filter((name) => !/^(page_)?url$/.test(name)),
    placeholderData: keepPreviousData,
    enabled: way === "column" && !busy,
  });
  const fields = Object.keys(doc.steps[at + 1]?.options.fields ?? {});
  const column =
    way === "typed"
      ? freeName(t("word", "关键词"), fields)
      : given.includes(chosen)
        ? chosen
        : (given.find((name) => !ROW_NUMBER.test(name)) ?? given[0] ?? "");
  const words = [...new Set(typed.split(/[\r\n]+/).map((word) => word.trim()))].filter(Boolean);
  const in_browser = doc.steps[at]?.name === "browse";
  const plan = useQuery({
    queryKey: ["search", doc.path, props.page, props.box, column, in_browser, values],
    placeholderData: keepPreviousData,
    queryFn: () =>
      got(
        api.POST("/api/page/search", {
          ...query({ flow: doc.path, page: props.page, box: props.box, column, in_browser }),
          body: values,
        }),
      ),
    enabled: !!column,
  });

  /** The edits that put a new source in place of the steps above the request, and where that then is. */
  function startingFrom(step: NewStep) {
    const above = lineAbove(doc, at);
    const edits: Edit[] = [
      { op: "insert", at, steps: [step] },
      { op: "connect", at: at + 1, inputs: [{ step: at, output: "" }] },
      { op: "remove", steps: above },
    ];
    return { edits, request: at - above.length + 1 };
  }
  async function read(step?: NewStep) {
    if (!step) return;
    const { edits, request } = startingFrom(step);
    const url = loneAddress(doc, at)?.replace(/(?<!\$)\{[^{}]*\}/g, "{$&}");
    const fixed: Edit[] = url ? [{ op: "update", at, values: { url } }] : [];
    const old = doc.steps[at + 1];
    if (Array.isArray(old?.options.keep)) fixed.push({ op: "update", at: at + 1, values: { keep: [] } });
    if (await editor.edit([...fixed, ...edits], [request])) setAt(request);
  }
  async function search() {
    const sending = structuredClone(plan.data?.step);
    if (!sending) return;
    const steps = [sending];
    // The box may be that of a page of results, which only a search leads to.
    const formPage = doc.steps[at]?.options.form_page;
    if (formPage && sending.options.form_page) sending.options.form_page = formPage;
    const kept = Object.entries(optionsFor(editor, sending.name, doc.steps[at]));
    const own = Object.fromEntries(kept.filter(([key]) => !OF_THE_PAGE.includes(key)));
    const headers = { ...(own.headers as object), ...(sending.options.headers as object) };
    sending.options = { ...sending.options, ...own, ...(Object.keys(headers).length && { headers }) };
    // An empty word would search for everything.
    if (way === "column") steps.unshift({ name: "filter", options: { column, empty: false } });
    const rows = { name: "rows", options: { rows: literal(words.join("\n")), into: column } };
    const { edits, request } = way === "typed" ? startingFrom(rows) : { edits: [], request: at };
    const last = request + steps.length - 1;
    const swap: Edit[] = [
      { op: "insert", at: request + 1, steps },
      { op: "remove", steps: [request] },
    ];
    if (!(await editor.edit([...edits, ...swap], [last]))) return;
    const taken = way === "typed" ? [column] : given;
    await readList(editor, last, { taken, replaces: () => true });
    await getAllPages(editor, last, String(own.next ?? "auto"));
    // Not awaited: the dialog must close first, which would end the pointing.
    seekMissingPager(editor, last).catch(complain);
  }
  const replaced = lineAbove(doc, at).length;
  return (
    <>
      <Dialog
        title={t("Search the site", "在网站中搜索")}
        onClose={() => editor.setPanel(null)}
        unsaved={way === "typed" && words.length > 1}
        submit={{
          label: t("Search", "开始搜索"),
          action: () => {
            setBusy(true);
            return search().finally(() => setBusy(false));
          },
          disabled: !plan.data || plan.isPlaceholderData || (way === "typed" && !words.length),
        }}
      >
        <Tabs
          value={way}
          onChange={setWay}
          tabs={[
            ["typed", t("Paste words", "粘贴关键词")],
            ["column", t("A column", "用表格中的一列")],
          ]}
        />
        {way === "typed" ? (
          <Labelled label={t("One word or phrase to a line", "关键词，每行一个")}>
            <textarea
              rows={plan.data?.fields.length ? 5 : 8}
              value={typed}
              onChange={({ target }) => setTyped(target.value)}
            />
          </Labelled>
        ) : (
          <>
            <div className="wrap">
              <Button icon={FileUp} onClick={() => chooseFileSource(doc.path).then(read).catch(complain)}>
                {t("A file…", "选择文件…")}
              </Button>
              <Button icon={Table2} onClick={() => setPicking(true)}>
                {t("A database table…", "选择数据表…")}
              </Button>
            </div>
            {given.length > 0 && (
              <Labelled label={t("The column with the words", "关键词所在的列")}>
                <select value={column} onChange={({ target }) => setChosen(target.value)}>
                  {given.map((name) => (
                    <option key={name}>{name}</option>
                  ))}
                </select>
              </Labelled>
            )}
          </>
        )}
        <FormFields fields={plan.data?.fields ?? []} values={values} onChange={setValues} />
        {plan.error && <Notice tone="bad">{plan.error.message}</Notice>}
        {plan.data && (
          <p className="muted">
            {way === "typed" && t(`${count(words.length)} word(s). `, `共 ${count(words.length)} 个关键词。`)}
            {plan.data.step.name === "browse"
              ? t(
                  `A browser types each at ${plan.data.address}. `,
                  `将用浏览器在 ${plan.data.address} 逐个输入。`,
                )
              : t(`Each is sent to ${plan.data.address}. `, `将逐个发送到 ${plan.data.address}。`)}
            {t("The word stays as a column.", "关键词会保留为一列。")}
            {way === "typed" &&
              (replaced > 1 || hasTable) &&
              t(
                ` The words replace the ${replaced} step(s) above.`,
                `这些关键词将取代上面的 ${replaced} 个步骤。`,
              )}
          </p>
        )}
      </Dialog>
      {picking && (
        <TablePicker
          onClose={() => setPicking(false)}
          onPick={(table, db) => {
            setPicking(false);
            read(tableSource(table, db));
          }}
        />
      )}
    </>
  );
}
