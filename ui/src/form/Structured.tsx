import { useState } from "react";
import { Code } from "../kit/Code";
import { Notice } from "../kit/States";
import { t } from "../shell/language";
import { Lines } from "./Collections";
import type { ControlProps } from "./Control";
import { isMap, listed, numberOrText, orNull, type Values } from "./schema";

/** A request's body, or other data of any shape. */
export function Json({ label, value, onChange }: ControlProps) {
  const [problem, setProblem] = useState("");
  function commit(typed: string) {
    try {
      onChange(typed.trim() ? JSON.parse(typed) : null);
      setProblem("");
    } catch (error) {
      setProblem(t(`Not saved, as this is not JSON: ${error}`, `这不是有效的 JSON，没有保存：${error}`));
    }
  }
  const text = value == null ? "" : JSON.stringify(value, null, 2);
  return (
    <>
      <Code language="text" label={label} hint='{"page": 1}' value={text} onCommit={commit} />
      {problem && <Notice tone="bad">{problem}</Notice>}
    </>
  );
}

const fitsCell = (cell: unknown) =>
  cell === null || (typeof cell !== "object" && !/[\t\n]/.test(String(cell)));

/** Values by lines, or a table as it is typed or pasted from a spreadsheet. */
export function TypedRows(props: ControlProps) {
  const { label, onChange } = props;
  const rows =
    typeof props.value === "string" ? props.value.split("\n").filter(Boolean) : listed(props.value);
  const [hasHeader, setHasHeader] = useState(rows.some(isMap));
  const maps = rows.filter(isMap);
  if (
    !rows.flatMap((row) => (isMap(row) ? Object.values(row) : [row])).every(fitsCell) ||
    (maps.length && maps.length < rows.length)
  )
    return <Json {...props} />;
  const lines = maps.length ? linesOf(maps) : rows.map(String);
  function toggle() {
    setHasHeader(!hasHeader);
    onChange(hasHeader ? orNull(lines) : tableOf(lines, maps));
  }
  return (
    <div className="items">
      <label className="row">
        <input type="checkbox" checked={hasHeader} onChange={toggle} />
        {t("A table: the first line names the columns", "这是表格：第一行是列名")}
      </label>
      {hasHeader ? (
        <Code
          language="text"
          label={label}
          hint={t("Paste from Excel, or put commas between cells", "可从 Excel 粘贴，或用逗号分隔各列")}
          value={lines.join("\n")}
          onCommit={(text) => onChange(tableOf(text.split("\n").filter(Boolean), maps))}
        />
      ) : (
        <Lines {...props} value={orNull(lines)} />
      )}
    </div>
  );
}

function linesOf(rows: Values[]) {
  const names = [...new Set(rows.flatMap(Object.keys))];
  const cells = [names, ...rows.map((row) => names.map((name) => String(row[name] ?? "")))];
  const separator = cells.flat().some((cell) => /[,，]/.test(cell)) ? "\t" : ",";
  return cells.map((row) => row.join(separator));
}

/** Cells are text, but a column that held numbers goes on holding them. */
function tableOf([header = "", ...lines]: string[], before: Values[]) {
  const separator = header.includes("\t") || !/[,，]/.test(header) ? "\t" : /[,，]/;
  const names = header.split(separator);
  const read = (name: string, cell = "") =>
    before.some((row) => typeof row[name] === "number") ? numberOrText(cell) : cell || null;
  const rows = lines.map((line) =>
    // A line with more cells than the header loses none.
    Object.fromEntries(
      line.split(separator).map((cell, index) => {
        const name = names[index] || `column_${index + 1}`;
        return [name, read(name, cell)];
      }),
    ),
  );
  return header ? (orNull(rows) ?? [Object.fromEntries(names.map((name) => [name, null]))]) : null;
}
