import { useQuery } from "@tanstack/react-query";
import { ArrowDown, FolderOpen } from "lucide-react";
import { workspaceQuery } from "../api/client";
import { Fields, Form } from "../form/Form";
import type { Schema } from "../form/schema";
import { useEager } from "../form/useEager";
import { useOffered } from "../form/useOffered";
import { Button } from "../kit/Button";
import { Fold } from "../kit/Fold";
import { Notice } from "../kit/States";
import { count, duration, t } from "../shell/language";
import { go } from "../shell/route";
import { type Kind, type Step, useEditor } from "./context";
import { Inputs, Waits } from "./Inputs";
import { OptionHelp, useSheets } from "./OptionHelp";
import { fromFlow, lacking } from "./steps";

// Steps that do nothing outside the preview may run on half-typed options.
const LIVE_GROUPS = ["text", "values", "columns", "rows", "tables", "checks"];
const SHOWN_AT_FIRST = 5;
const SELDOM = [
  "keep",
  "keep_empty",
  "nth",
  "marker",
  "method",
  "form",
  "json",
  "body",
  "encoding",
  "allow_empty",
  "redirects",
  "expect",
  "text_into",
];

export function StepPanel({ step, at }: { step: Step; at: number }) {
  const editor = useEditor();
  const { catalog, preview, doc } = editor;
  const workspace = useQuery(workspaceQuery).data;
  const sheets = useSheets(step);
  const kind = editor.kinds.get(step.name);
  const offered = useOffered(kind?.options as Schema | undefined, step.options);
  const [values, change] = useEager({ ...step.wiring, ...step.options }, (key, value) =>
    editor.update(at, { [key]: value }),
  );
  if (!kind)
    return (
      <>
        <Notice tone="bad">{step.problem}</Notice>
        <Button onClick={() => editor.setTab("yaml")}>{t("Edit the YAML", "编辑 YAML")}</Button>
      </>
    );
  const [own, wiring, http] = [kind.options, catalog.wiring, catalog.http] as [Schema, Schema, Schema];
  const rank = (key: string) => {
    const early = [
      key === "column" && kind.group !== "web",
      key === "each",
      key === kind.main,
      own.required?.includes(key) || (key === "into" && kind.name === "split"),
      key === "sheet" || key === "db",
    ];
    return early.includes(true) ? early.indexOf(true) : early.length + Number(key === "into");
  };
  const keys = offered.sort((a, b) => rank(a) - rank(b));
  const seldom = (key: string) =>
    SELDOM.includes(key) ||
    (kind.group === "web" && (["column", "into"].includes(key) || key in (http.properties ?? {})));
  const usual = keys
    .filter((key) => rank(key) < 5 || !seldom(key))
    .slice(0, kind.name === "extract" ? 2 : SHOWN_AT_FIRST);
  const first = keys.filter((key) => usual.includes(key) || key in step.options);
  const combines = kind.inputs === null || kind.inputs > 1;
  const common = ["on_error", "enabled", "note"];
  const counts = preview.data?.steps[at]?.counts;
  const context = {
    columns: preview.data?.given ?? [],
    byInput: combines ? (preview.data?.given_by_input ?? []) : undefined,
    live: LIVE_GROUPS.includes(kind.group) || kind.name === "extract",
    known: {
      db: Object.keys(workspace?.connections ?? {}),
      next: ["auto"],
      sheet: sheets,
      ...(kind.source && { path: workspace?.uploads.map(({ path }) => fromFlow(doc.path, path)) ?? [] }),
    },
  };
  const below = (key: string) => (
    <OptionHelp name={key} step={step} at={at} suggestions={key === "sheet" ? sheets : undefined} />
  );
  const called = step.name === "call" && String(step.options.flow ?? "");
  return (
    <Form value={context}>
      <p className="muted">{kind.help}</p>
      {counts && (
        <small role="status">
          {[
            t(`${count(counts.rows_in)} in`, `输入 ${count(counts.rows_in)} 行`),
            t(`${count(counts.emitted)} out`, `输出 ${count(counts.emitted)} 行`),
            ...Object.entries(counts.counters).map(([label, n]) => `${label} ${count(n)}`),
            duration(counts.seconds),
          ].join(" · ")}
        </small>
      )}
      {called && (
        <Button
          icon={FolderOpen}
          onClick={() => go("flow", { path: doc.path.replace(/[^/]*$/, "") + called, from: doc.path })}
        >
          {t("Open the sub-flow", "打开子流程")}
        </Button>
      )}
      {combines && <Inputs at={at} most={kind.inputs} />}
      {kind.source && at > 0 && (
        <Fields schema={wiring} keys={["combine"]} values={values} onChange={change} />
      )}
      <Fields schema={own} keys={first} values={values} onChange={change} below={below} />
      <Fold title={t("More options", "更多选项")}>
        <Fields
          schema={own}
          keys={keys.filter((key) => !first.includes(key))}
          values={values}
          onChange={change}
          below={below}
        />
        {!combines && !!doc.links[at]?.inputs.length && <Inputs at={at} most={1} />}
        {at > 0 && <Waits at={at} />}
        <Fields schema={wiring} keys={common} values={values} onChange={change} />
      </Fold>
      <Fold
        title={t("Example", "示例")}
        open={!Object.keys(step.options).length || lacking(step, kind).length > 0}
      >
        <Example kind={kind} />
      </Fold>
    </Form>
  );
}

function Example({ kind: { example } }: { kind: Kind }) {
  return (
    <div className="example">
      {example.before && <Rows rows={example.before} />}
      <div className="row">
        <ArrowDown size={14} />
        <code>{example.step}</code>
      </div>
      <Rows rows={example.after} />
    </div>
  );
}

function Rows({ rows }: { rows: Record<string, string | null>[] }) {
  const names = [...new Set(rows.flatMap(Object.keys))];
  return (
    <table>
      <thead>
        <tr>
          {names.map((name) => (
            <th key={name}>{name}</th>
          ))}
        </tr>
      </thead>
      <tbody>
        {rows.map((row, index) => (
          <tr key={index}>
            {names.map((name) => (
              <td key={name}>{row[name]}</td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}
