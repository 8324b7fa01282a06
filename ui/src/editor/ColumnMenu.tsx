import {
  ArrowDownAZ,
  ArrowDownZA,
  BookOpen,
  Combine,
  CopyX,
  ListFilter,
  Paperclip,
  Pencil,
  Plus,
  Replace,
  Sparkles,
  Trash2,
} from "lucide-react";
import type { Schemas } from "../api/client";
import type { Column } from "../grid/Grid";
import { Heading, Item, Rule } from "../kit/Menu";
import { count, t } from "../shell/language";
import { type NewStep, useEditor } from "./context";
import { followLinks } from "./crawling";
import { toNumbers } from "./questions";
import { addStep, dropColumn } from "./steps";
import { areAddresses, areLinks, filled, onlyValue, suggestFor } from "./suggestions";

interface Props {
  column: Column;
  table: Schemas["Table"];
  onRename: () => void;
  onFilter: () => void;
}

export function ColumnMenu(props: Props) {
  const editor = useEditor();
  const { name: column, top } = props.column;
  const suggestions = suggestFor(props.column, props.table);
  const values = filled(props.table.values[props.table.columns.indexOf(props.column)]);
  const [links, addresses] = [areLinks(values), areAddresses(values)];
  const common = top.filter(({ times }) => times > 1).slice(0, 5);
  const add = (name: string, options: Record<string, unknown>) => () => addStep(editor, { name, options });
  const take = async (step: NewStep) =>
    addStep(editor, step.options?.to === "decimal" ? await toNumbers(editor, column) : step);
  return (
    <>
      {(addresses || suggestions.length > 0) && <Heading>{t("Suggested", "建议")}</Heading>}
      {links && (
        <Item icon={BookOpen} action={() => followLinks(editor, column)}>
          {t("Open these pages", "进入这些链接的页面")}
        </Item>
      )}
      {addresses && (
        <Item icon={Paperclip} action={() => editor.setPanel({ show: "attachments", column })}>
          {t("Save these files…", "下载这些文件…")}
        </Item>
      )}
      {suggestions.map(({ label, step }) => (
        <Item key={label} icon={Sparkles} action={() => take(step)}>
          {label}
        </Item>
      ))}
      {(addresses || suggestions.length > 0) && <Rule />}
      <Item icon={ListFilter} action={props.onFilter}>
        {t("Filter…", "筛选…")}
      </Item>
      <Item icon={Replace} action={add("replace", { column })}>
        {t("Find and replace…", "查找替换…")}
      </Item>
      {props.column.kind === "text" && (
        <Item icon={Combine} action={add("merge_similar", { column })}>
          {t("Merge similar values…", "合并相近的值…")}
        </Item>
      )}
      <Item icon={ArrowDownAZ} action={add("sort", { by: [{ column }] })}>
        {t("Sort ascending", "升序排序")}
      </Item>
      <Item icon={ArrowDownZA} action={add("sort", { by: [{ column, descending: true }] })}>
        {t("Sort descending", "降序排序")}
      </Item>
      <Item icon={CopyX} action={add("dedupe", { columns: column })}>
        {t("Remove duplicates", "按此列去重")}
      </Item>
      <Item icon={Pencil} action={props.onRename}>
        {t("Rename", "修改列名")}
      </Item>
      <Item icon={Trash2} action={() => dropColumn(editor, column)}>
        {t("Delete the column", "删除此列")}
      </Item>
      <Item icon={Plus} action={() => editor.setPanel({ show: "palette", column })}>
        {t("Other steps…", "其他步骤…")}
      </Item>
      {common.length > 0 && <Rule />}
      {common.length > 0 && <Heading>{t("Keep only", "只保留")}</Heading>}
      {common.map(({ value, times }) => (
        <Item key={value} hint={count(times)} action={() => editor.insert([onlyValue(column, value)])}>
          {value}
        </Item>
      ))}
    </>
  );
}
