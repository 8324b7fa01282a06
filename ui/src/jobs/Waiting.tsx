import { useQuery } from "@tanstack/react-query";
import { Check, Download } from "lucide-react";
import { useState } from "react";
import { api, got, queries, type Schemas, saveAs } from "../api/client";
import { Button } from "../kit/Button";
import { Dialog } from "../kit/Dialog";
import { Loading, Notice } from "../kit/States";
import { t } from "../shell/language";
import { byId, changed, isGoing, ofRun } from "./queries";

type Run = Schemas["RunDetail"];

const canAccept = (run: Run) =>
  !isGoing(run) && (run.held || run.waiting_sinks.length > 0 || (!run.accepted && run.doubts.length > 0));

/** What can be done with the rows that a run holds back. */
export function WaitingActions({ run }: { run: Run }) {
  const [asking, setAsking] = useState(false);
  async function download(step: string) {
    const rows = api.GET("/api/history/{id}/waiting", {
      ...ofRun(run.id, { step, format: "xlsx" as const }),
      parseAs: "blob",
    });
    saveAs(await got(rows), `${run.id}-${step}.xlsx`);
  }
  return (
    <>
      {run.waiting_sinks.map((step) => (
        <Button key={step} icon={Download} onClick={() => download(step)}>
          {t("Waiting rows", "暂存的行") + (run.waiting_sinks.length > 1 ? ` (${step})` : "")}
        </Button>
      ))}
      {canAccept(run) && (
        <Button icon={Check} onClick={() => setAsking(true)}>
          {t("Accept this result", "确认此结果")}
        </Button>
      )}
      {asking && <AcceptDialog id={run.id} onClose={() => setAsking(false)} />}
    </>
  );
}

/** Says why a target is unchanged while no problem does: the run is going, or was paused. */
export function StillWaiting({ run }: { run: Run }) {
  if (run.problems.length > 0 || run.waiting_sinks.length === 0) return null;
  return (
    <Notice tone="info" action={<WaitingActions run={run} />}>
      {t("The rows are written once the run has ended well.", "运行顺利结束后才会写入各行。")}
    </Notice>
  );
}

function AcceptDialog({ id, onClose }: { id: string; onClose: () => void }) {
  const { data, error } = useQuery({
    queryKey: ["effect", id],
    queryFn: () => got(api.GET("/api/history/{id}/effect", byId(id))),
    gcTime: 0,
    staleTime: Infinity,
  });
  const destroys = !!data?.some((each) => each.destroys);
  async function accept() {
    const params = { path: { id, action: "accept" as const }, query: { yes: destroys } };
    await changed(api.POST("/api/history/{id}/{action}", { params }));
    await queries.invalidateQueries({ queryKey: ["run"] });
  }
  return (
    <Dialog
      title={t("What accepting would do", "确认后会发生什么")}
      onClose={onClose}
      submit={{
        label: destroys ? t("Overwrite", "覆盖") : t("Accept", "确认"),
        action: accept,
        disabled: !data,
      }}
    >
      {error && <Notice tone="bad">{error.message}</Notice>}
      {!data && !error && <Loading />}
      {data?.map(({ message, destroys }, index) => (
        <Notice key={index} tone={destroys ? "warn" : "info"}>
          {message}
        </Notice>
      ))}
      {data && <small>{t("Later runs will be compared with this one.", "之后的运行将以这次为参照。")}</small>}
    </Dialog>
  );
}
