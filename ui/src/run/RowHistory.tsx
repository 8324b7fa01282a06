import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { api, got, type Schemas } from "../api/client";
import { ofRun } from "../jobs/queries";
import { Dialog } from "../kit/Dialog";
import { Loading, Notice } from "../kit/States";
import { Tabs } from "../kit/Tabs";
import { moment, t } from "../shell/language";

type Version = Schemas["Version"];

interface Props {
  id: string;
  step: string;
  row: number;
  title: string;
  columns: string[];
  onClose: () => void;
}

/** The number in a cell such as "¥1,299.00" or "35元". */
function numberIn(text?: string | null) {
  const digits = /^[^\d-]{0,3}(-?\d[\d,]*(?:\.\d+)?)\D{0,4}$/.exec(text ?? "")?.[1];
  return digits === undefined ? undefined : Number(digits.replaceAll(",", ""));
}

/** The columns of numbers, those that have changed first. */
function chartable(versions: Version[], columns: string[]) {
  const cells = (name: string) => versions.flatMap(({ values }) => values?.[name] ?? []);
  const varies = (name: string) => Number(new Set(cells(name).map(numberIn)).size > 1);
  return columns
    .filter((name) => cells(name).length > 0 && cells(name).every((each) => numberIn(each) !== undefined))
    .sort((first, second) => varies(second) - varies(first));
}

/** The values that one row has had. */
export function RowHistory({ id, step, row, title, columns, onClose }: Props) {
  const { data, error } = useQuery({
    queryKey: ["run", "versions", id, step, row],
    queryFn: () => got(api.GET("/api/history/{id}/changes/versions", ofRun(id, { step, row }))),
    gcTime: 0,
  });
  const [chosen, setChosen] = useState<string>();
  const versions = data?.versions ?? [];
  const numeric = chartable(versions, columns);
  const charted = chosen ?? numeric[0];
  return (
    <Dialog title={title} onClose={onClose}>
      {error && <Notice tone="bad">{error.message}</Notice>}
      {!data && !error && <Loading />}
      {charted && numeric.length > 1 && (
        <Tabs value={charted} onChange={setChosen} tabs={numeric.map((name) => [name, name])} />
      )}
      {charted && <Steps versions={versions} column={charted} />}
      <div className="versions scroll">
        <table className="listing changes">
          <thead>
            <tr>
              <th>{t("Since", "起始时间")}</th>
              {columns.map((name) => (
                <th key={name}>{name}</th>
              ))}
            </tr>
          </thead>
          <tbody>
            {versions.toReversed().map(({ since, values }, index) => (
              <tr key={index}>
                <td className="muted">{since ? moment(since) : t("Before", "更早")}</td>
                {values ? (
                  columns.map((name) => <td key={name}>{values[name]}</td>)
                ) : (
                  <td className="muted" colSpan={columns.length}>
                    {t("Gone", "已消失")}
                  </td>
                )}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
      {data && !data.whole && (
        <small>
          {t(
            "From the changes that recent runs show. To have every version, export with a history.",
            "根据近期各次运行所显示的变化整理。要保留每个版本，请在导出时选择保留历史。",
          )}
        </small>
      )}
    </Dialog>
  );
}

/** A value holds until the next one, so the line is of steps. It breaks where the row was gone. */
function Steps({ versions, column }: { versions: Version[]; column: string }) {
  const times = versions.flatMap(({ since }) => (since ? Date.parse(since) : []));
  const [first, last] = [Math.min(...times), Math.max(...times)];
  const start = versions[0]?.since ? 0 : 10;
  const x = (since: string | null) =>
    since ? start + ((90 - start) * (Date.parse(since) - first)) / (last - first || 1) : 0;
  const values = versions.map((each) => numberIn(each.values?.[column]));
  const known = values.filter((value) => value !== undefined);
  const [low, high] = [Math.min(...known), Math.max(...known)];
  const path = values.map((value, index) => {
    if (value === undefined) return "";
    const [version, next] = [versions[index], versions[index + 1]];
    const y = high === low ? 20 : 37 - (34 * (value - low)) / (high - low);
    const from = values[index - 1] === undefined ? `M${x(version?.since ?? null)},${y}` : `V${y}`;
    return `${from}H${next ? x(next.since) : 100}`;
  });
  return (
    <div className="stat steps-chart">
      <div className="range">
        <small>{high}</small>
        <b>{column}</b>
        <small>{low}</small>
      </div>
      <svg viewBox="0 0 100 40" preserveAspectRatio="none" role="img" aria-label={column}>
        <path d={path.join("")} />
      </svg>
    </div>
  );
}
