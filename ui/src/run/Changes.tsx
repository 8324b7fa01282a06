import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { api, got, type Schemas } from "../api/client";
import { byId } from "../jobs/queries";
import { Loading, Notice } from "../kit/States";
import { Tabs } from "../kit/Tabs";
import { count, t } from "../shell/language";
import { RowHistory } from "./RowHistory";
import { StepName } from "./StepName";

type Sink = Schemas["SinkChanges"];
type Row = Schemas["ChangedRow"];

const KINDS = ["changed", "new", "gone"] as const;
const label = (kind: Row["change"]) =>
  ({ changed: t("Changed", "有变化"), new: t("New", "新增"), gone: t("Gone", "已消失") })[kind];

/** The rows that a run added to its tables, changed there or found gone. */
export function Changes({ id }: { id: string }) {
  const { data, error } = useQuery({
    queryKey: ["run", "changes", id],
    queryFn: () => got(api.GET("/api/history/{id}/changes", byId(id))),
  });
  if (error) return <Notice tone="bad">{error.message}</Notice>;
  if (!data) return <Loading />;
  return data.map((sink) => <OneSink key={sink.step} id={id} sink={sink} named={data.length > 1} />);
}

function OneSink({ id, sink, named }: { id: string; sink: Sink; named: boolean }) {
  const total = (kind: string) => sink.totals[kind] ?? 0;
  const kinds = KINDS.filter((kind) => sink.rows.some(({ change }) => change === kind));
  const [kind, setKind] = useState<string>(kinds[0] ?? "new");
  const [opened, setOpened] = useState<number>();
  const rows = [...sink.rows.entries()].filter(([, row]) => row.change === kind);
  const openedRow = opened === undefined ? undefined : sink.rows[opened];
  return (
    <>
      <div className="row">
        {named && <StepName id={sink.step} />}
        <Tabs
          value={kind}
          onChange={setKind}
          tabs={kinds.map((each) => [each, `${label(each)} ${count(total(each))}`])}
        />
        {rows.length < total(kind) && (
          <small>{t(`The first ${count(rows.length)}`, `前 ${count(rows.length)} 行`)}</small>
        )}
      </div>
      <table className="listing changes">
        <thead>
          <tr>
            <th />
            {sink.columns.map((name) => (
              <th key={name}>{name}</th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map(([index, row]) => (
            <tr key={index}>
              <td>
                <button type="button" className="link" onClick={() => setOpened(index)}>
                  {t("History", "历史")}
                </button>
              </td>
              {sink.columns.map((name, column) => (
                <Value key={name} row={row} column={column} />
              ))}
            </tr>
          ))}
        </tbody>
      </table>
      {opened !== undefined && openedRow && (
        <RowHistory
          id={id}
          step={sink.step}
          row={opened}
          title={sink.key.map((name) => openedRow.new[sink.columns.indexOf(name)]).join(" · ")}
          columns={sink.columns.filter((name) => !sink.key.includes(name))}
          onClose={() => setOpened(undefined)}
        />
      )}
    </>
  );
}

function Value({ row, column }: { row: Row; column: number }) {
  const [now, before] = [row.new[column], row.old[column]];
  if (row.change !== "changed" || !row.differs[column])
    return <td>{row.change === "gone" ? before : now}</td>;
  return (
    <td>
      <del>{before ?? t("empty", "空")}</del> → <ins>{now ?? t("empty", "空")}</ins>
    </td>
  );
}
