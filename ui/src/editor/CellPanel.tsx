import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { Copy, ListFilter } from "lucide-react";
import { api, got, query } from "../api/client";
import type { Place } from "../grid/Grid";
import { Button } from "../kit/Button";
import { Loading, Notice } from "../kit/States";
import { t } from "../shell/language";
import { CorrectCell } from "./CorrectCell";
import { useEditor } from "./context";
import { onlyValue } from "./suggestions";

export function useCellHistory(place: Place | null) {
  const { preview, doc } = useEditor();
  return useQuery({
    queryKey: ["cell", doc.version, preview.request, place],
    queryFn: () => place && got(api.POST("/api/preview/cell", { ...query(place), body: preview.request })),
    enabled: !!place && !preview.busy,
    placeholderData: keepPreviousData,
    gcTime: 0,
  });
}

export function CellPanel({ place }: { place: Place }) {
  const { doc, kinds, select, setPanel, insert } = useEditor();
  const { data, error, isPlaceholderData } = useCellHistory(place);
  if (error) return <Notice tone="info">{error.message}</Notice>;
  if (!data) return <Loading />;
  const value = data.stages.at(-1)?.value ?? null;
  return (
    <>
      <pre className={`content ${value === null ? "null" : ""}`}>{value}</pre>
      {value && (
        <div className="row">
          <Button icon={Copy} onClick={() => navigator.clipboard.writeText(value)}>
            {t("Copy", "复制")}
          </Button>
          <Button
            icon={ListFilter}
            onClick={() => insert([onlyValue(place.column, value)]).then(() => setPanel(null))}
          >
            {t("Keep only this value", "只保留此值")}
          </Button>
        </div>
      )}
      {!isPlaceholderData && (
        <CorrectCell key={JSON.stringify([place, value])} place={place} value={value ?? ""} />
      )}
      <h3>{t("Where it came from", "这个值的来历")}</h3>
      <ol className="history">
        {data.stages.map((stage, position) => {
          const index = doc.steps.findIndex(({ id }) => id === stage.step.split("/")[0]);
          const same = position > 0 && data.stages[position - 1]?.value === stage.value;
          return (
            <li key={stage.step} className={same ? "same" : ""}>
              <button
                type="button"
                className="link"
                onClick={() => {
                  select([index]);
                  setPanel({ show: "step" });
                }}
              >
                {index + 1} {kinds.get(doc.steps[index]?.name ?? "")?.label}
              </button>
              <small>
                {" "}
                {same ? t("unchanged", "未改变") : stage.column !== place.column && stage.column}
              </small>
              {!same && <p className={stage.value === null ? "null" : ""}>{stage.value?.slice(0, 300)}</p>}
              {stage.quote && (
                <p className="muted">{t(`From: “${stage.quote}”`, `原文：“${stage.quote}”`)}</p>
              )}
            </li>
          );
        })}
      </ol>
    </>
  );
}
