import { useDndContext, useDroppable } from "@dnd-kit/core";
import { ChevronDown } from "lucide-react";
import { useMemo, useRef, useState } from "react";
import { createPortal } from "react-dom";
import type { Schemas } from "../api/client";
import { type Column, Grid } from "../grid/Grid";
import { KindIcon, Profile } from "../grid/Profile";
import { IconButton } from "../kit/Button";
import { Menu } from "../kit/Menu";
import { TextInput } from "../kit/TextInput";
import { complain } from "../kit/toast";
import { t } from "../shell/language";
import { ColumnMenu } from "./ColumnMenu";
import { useEditor } from "./context";
import { FilterDialog } from "./FilterDialog";
import { renameColumn } from "./steps";
import { onlyValue } from "./suggestions";

type Table = Schemas["Table"];

export function PreviewGrid({ table }: { table: Table }) {
  const { panel, setPanel, doc, kinds } = useEditor();
  const changed = useMemo(
    () => new Map(Object.entries(table.changed).map(([name, rows]) => [name, new Set(rows)])),
    [table],
  );
  // A column that was just picked is brought into view; otherwise, those that the step makes.
  const before = useRef({ step: -1, names: [] as string[] });
  const reveal = useMemo(() => {
    const { step, names } = before.current;
    before.current = { step: table.step, names: table.writes };
    const added = step === table.step ? table.writes.filter((name) => !names.includes(name)) : table.writes;
    return added.length || table.writes.length ? added : table.reads;
  }, [table]);
  const reading = kinds.get(doc.steps[table.step]?.name ?? "")?.group === "web";
  function look(row: number, column: string) {
    if (changed.get(column)?.has(row)) return "changed";
    if (table.writes.includes(column)) return row < 0 || !(reading || changed.has(column)) ? "writes" : "";
    return table.reads.includes(column) ? "reads" : "";
  }
  return (
    <div className="sheet">
      <Grid
        columns={table.columns}
        height={table.height}
        value={(row, column) => table.values[column]?.[row]}
        header={(column) => <Header column={column} table={table} />}
        look={look}
        reveal={reveal}
        selected={panel?.show === "cell" ? panel.place : null}
        onSelect={(place) => setPanel({ show: "cell", place })}
      />
      {!table.height && <p className="no-rows">{t("No rows leave this step.", "这一步没有输出任何行。")}</p>}
    </div>
  );
}

function Header({ column, table }: { column: Column; table: Table }) {
  const editor = useEditor();
  const [renaming, setRenaming] = useState(false);
  const [filtering, setFiltering] = useState(false);
  const { name } = column;
  function rename(typed: string) {
    const to = typed.trim();
    if (!to || to === name) return;
    if (table.columns.some((other) => other.name === to))
      complain(t(`There is a column "${to}" already.`, `已经有一列叫“${to}”。`));
    else renameColumn(editor, name, to);
  }
  return (
    <>
      <div className="row">
        <KindIcon column={column} />
        {renaming ? (
          <TextInput
            autoFocus
            aria-label={t("Column name", "列名")}
            value={name}
            onFocus={(event) => event.target.select()}
            onCommit={rename}
            onDone={() => setRenaming(false)}
          />
        ) : (
          <button
            type="button"
            className="name clip grow"
            title={`${name}\n${t("Click to rename", "点击修改列名")}`}
            onClick={() => setRenaming(true)}
          >
            {name}
          </button>
        )}
        <Menu trigger={<IconButton icon={ChevronDown} label={t(`Menu of ${name}`, `${name} 的菜单`)} />}>
          <ColumnMenu
            column={column}
            table={table}
            onFilter={() => setFiltering(true)}
            onRename={() => setRenaming(true)}
          />
        </Menu>
      </div>
      <Profile
        column={column}
        height={table.height}
        onValue={(value) => editor.insert([onlyValue(name, value)])}
      />
      <DropZone column={name} />
      {filtering &&
        createPortal(<FilterDialog column={column} onClose={() => setFiltering(false)} />, document.body)}
    </>
  );
}

/** Covers the whole column while a step is dragged from the palette. */
function DropZone({ column }: { column: string }) {
  const dragging = !!useDndContext().active?.data.current?.kind;
  const { setNodeRef, isOver } = useDroppable({
    id: `column-${column}`,
    data: { column },
    disabled: !dragging,
  });
  return dragging && <span ref={setNodeRef} className={`drop ${isOver ? "over" : ""}`} />;
}
