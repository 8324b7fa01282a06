import {
  Binary,
  Code,
  Columns3,
  FileInput,
  FileOutput,
  Globe,
  ListFilter,
  type LucideIcon,
  Puzzle,
  ShieldCheck,
  Table2,
  Type,
} from "lucide-react";
import { listed, plain, type Schema } from "../form/schema";
import { t } from "../shell/language";
import type { Editor, Kind, NewStep, Port, Step } from "./context";
import type { Doc } from "./useFlow";

const ICONS: Record<string, LucideIcon> = {
  sources: FileInput,
  web: Globe,
  text: Type,
  values: Binary,
  columns: Columns3,
  rows: ListFilter,
  tables: Table2,
  code: Code,
  checks: ShieldCheck,
  sinks: FileOutput,
};

export const iconOf = (kind?: Kind) => ICONS[kind?.group ?? ""] ?? Puzzle;

/** A column as a template names it. */
export const cellOf = (column: string) => `{${column}}`;

export const freeName = (name: string, taken: string[], number = 1): string => {
  const tried = number > 1 ? `${name}_${number}` : name;
  return taken.includes(tried) ? freeName(name, taken, number + 1) : tried;
};

/** Text from the data, as an option spells it so that it reads no parameter. */
export const literal = (text: string) => text.replace(/\$(?=\{[^{}]*\})/g, "$$$$");

export const withParams = (text: string, params: Record<string, unknown>) =>
  text.replace(/\$\{([^{}]+)\}/g, (whole, name) => String(params[name] ?? whole));

/** A path in the workspace, as a flow names it. */
export const fromFlow = (flow: string, path: string) => "../".repeat(flow.split("/").length - 1) + path;

/** Of a step, or of a job's entry. */
type Declared = Pick<Kind, "main" | "options">;

/** A few words on what a step is set to do. */
export function summary({ name, options, wiring }: Step, kind?: Declared) {
  if (wiring.note) return String(wiring.note);
  const words = (value: unknown): string =>
    Array.isArray(value)
      ? value.map(words).join(t(", ", "、"))
      : value && typeof value === "object"
        ? words(Object.keys(value))
        : String(value ?? "").replaceAll("$${", "${");
  if (name === "rows" && Array.isArray(options.rows)) return words(options.rows[0]);
  if (name === "range" && options.start != null) return `${options.start} – ${options.end ?? ""}`;
  if (name === "rename")
    return Object.entries(options.columns ?? {})
      .map((pair) => pair.join(" → "))
      .join(", ");
  const items = [options[kind?.main ?? ""] ?? []].flat() as Record<string, unknown>[];
  if (name === "sort")
    return words(items.map((key) => (key?.column ? `${key.column}${key.descending ? " ↓" : ""}` : key)));
  if (name === "correct") return words(items.map((cell) => `${cell?.old ?? ""} → ${cell?.new ?? ""}`));
  const paged = options.next || options.paging ? t("all pages", "自动翻页") : "";
  const main = words(options[kind?.main ?? ""] ?? options.column ?? Object.values(options)[0]);
  const into = options.into && options.column ? `→ ${words(options.into)}` : "";
  return [paged && !options.url ? "" : main, paged, into].filter(Boolean).join(" ");
}

/** The steps that lead to one, by first inputs. */
export function lineAbove(doc: Doc, at: number): number[] {
  const above = doc.links[at]?.inputs[0]?.step;
  return above === undefined ? [] : [...lineAbove(doc, above), above];
}

export const outputName = (output: string) => (output === "errors" ? t("failed rows", "失败的行") : output);

/** An output of a step, as the list of steps shows it. */
export function portName({ doc, kinds }: Editor, { step, output }: Port) {
  const label = kinds.get(doc.steps[step]?.name ?? "")?.label;
  return `${step + 1} ${label}${output && `: ${outputName(output)}`}`;
}

/** The labels of the required options that a step has yet to be given. */
export function lacking(step?: Step, kind?: Declared) {
  const { required = [], properties = {} } = (kind?.options ?? {}) as Schema;
  return required.filter((key) => step?.options[key] == null).map((key) => properties[key]?.title ?? key);
}

/** A message with its option names as the form labels them. */
export function labelled(message: string, kind?: Declared) {
  const { properties = {} } = (kind?.options ?? {}) as Schema;
  return message.replace(/(?<=“)[a-z_]+(?=”)/g, (key) => properties[key]?.title ?? key);
}

/** A new step, set to work on a column if it can. */
export function stepFor(kind: Kind, column?: string): NewStep {
  const { name, source } = kind;
  const properties = (kind.options as Schema).properties ?? {};
  if (column === undefined || source) return { name };
  if (name === "rename") return { name, options: { columns: { [column]: column } } };
  if (name === "sort") return { name, options: { by: [{ column }] } };
  if (name === "correct") return { name, options: { cells: [{ column }] } };
  const key = ["column", "columns", "by", "on", "not_null"].find((key) => key in properties);
  if (key && plain(properties[key]).type !== "object") return { name, options: { [key]: column } };
  const template = ["url", "text"].find((key) => key in properties);
  return { name, options: template ? { [template]: cellOf(column) } : {} };
}

export async function addStep(editor: Editor, step: NewStep, at?: number) {
  // Merging is not left to a guess: the user judges each group, and gets a mapping.
  if (step.name === "merge_similar" && editor.doc.steps.length) {
    if (at !== undefined) editor.select([at - 1]);
    return editor.setPanel({ show: "similar", column: step.options?.column as string | undefined });
  }
  if (await editor.insert([step], at)) editor.setPanel({ show: "step" });
}

/** The later steps that read the column follow. */
export const renameColumn = ({ edit, shown }: Editor, old: string, name: string) =>
  edit([{ op: "rename_column", shown, old, new: name }]);

export function dropColumn({ step, at, insert, update }: Editor, column: string) {
  const fields = Object.entries((step?.name === "extract" && step.options.fields) || {});
  const kept = fields.filter(([name]) => name !== column);
  if (kept.length && kept.length < fields.length) return update(at, { fields: Object.fromEntries(kept) });
  if (step?.name === "drop") return update(at, { columns: [...listed(step.options.columns), column] });
  return insert([{ name: "drop", options: { columns: column } }]);
}
