import { useQuery } from "@tanstack/react-query";
import { useEffect, useState } from "react";
import { api, got, type Schemas } from "../api/client";
import { Notice } from "../kit/States";
import { count, t } from "../shell/language";
import { useEditor } from "./context";
import { asking, useStopOnLeaving } from "./questions";

type Forecast = Schemas["Forecast"];

const PAUSE_MS = 300;

/** Counts what an export would add, change and remove in its target as it is now. */
export function ExportForecast({ edit }: { edit: Schemas["Export"] }) {
  const editor = useEditor();
  const body = { request: { ...asking(editor), ...edit.shown, exact: false }, export: edit };
  const key = JSON.stringify(body);
  const [settled, setSettled] = useState(key);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(key), PAUSE_MS);
    return () => clearTimeout(timer);
  }, [key]);
  const { data, error, isFetching } = useQuery({
    queryKey: ["forecast", editor.doc.version, key],
    queryFn: ({ signal }) => got(api.POST("/api/preview/export", { body, signal })),
    enabled: settled === key && !editor.preview.busy && !editor.saving,
    staleTime: Infinity,
    gcTime: 0,
  });
  useStopOnLeaving(editor, isFetching);
  if (error) return <Notice tone="warn">{error.message}</Notice>;
  if (!data) return <Notice tone="info">{t("Counting what would change…", "正在统计将发生的变化…")}</Notice>;
  const isRisky =
    data.replaced > data.rows || data.failed || data.lost || data.repeated || (data.whole && data.gone);
  return <Notice tone={isRisky ? "warn" : "info"}>{sentences(data, edit.sink.options?.mode)}</Notice>;
}

function sentences(found: Forecast, mode: unknown) {
  const { whole } = found;
  const [rows, replaced, added, changed, same, gone, repeated, failed, lost] = (
    ["rows", "replaced", "new", "changed", "unchanged", "gone", "repeated", "failed", "lost"] as const
  ).map((name) => count(found[name]));
  const isKeyed = mode !== undefined && mode !== "append" && mode !== "replace";
  const mirrors = mode === "sync" || mode === "history";
  const held = found.replaced || (mirrors && found.changed + found.unchanged + found.gone);
  const waits = held && found.failed + found.lost;
  const parts = [
    whole
      ? t(`Rows to write: ${rows}.`, `将写入 ${rows} 行。`)
      : t(`Rows so far: ${rows}. The run may find more.`, `目前有 ${rows} 行，运行时可能更多。`),
    !waits &&
      found.replaced &&
      t(`They replace all ${replaced} that are there.`, `现有的 ${replaced} 行将全部被替换。`),
    isKeyed &&
      t(
        `New: ${added}. Changed: ${changed}. Unchanged: ${same}.`,
        `新增 ${added} 行，修改 ${changed} 行，不变 ${same} 行。`,
      ),
    mirrors && !whole && t("What is gone is known only after the run.", "哪些行已消失，运行后才能得知。"),
    mode === "sync" && whole && t(`To delete: ${gone}.`, `删除 ${gone} 行。`),
    mode === "history" && whole && t(`To mark as gone: ${gone}.`, `${gone} 行将标记为已消失。`),
    found.repeated &&
      t(
        `Rows that repeat a key, of which one is kept: ${repeated}.`,
        `有 ${repeated} 行的键重复，每个键只保留一行。`,
      ),
    found.failed && t(`Rows that cannot be written: ${failed}.`, `有 ${failed} 行无法写入。`),
    found.lost && t(`Rows that fail in earlier steps: ${lost}.`, `有 ${lost} 行在前面的步骤中失败。`),
    waits &&
      t(
        "So what is there stays as it is, until you accept the result.",
        "因此现有内容将保持原样，等你确认结果后才更新。",
      ),
  ];
  return parts.filter(Boolean).join(t(" ", ""));
}
