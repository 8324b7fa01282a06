import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { api, got, query, type Schemas } from "../api/client";
import { allow, Powers } from "../editor/Approval";
import { jobAlertsQuery } from "../jobs/queries";
import { useAlerts } from "../jobs/useAlerts";
import { Dialog } from "../kit/Dialog";
import { t } from "../shell/language";
import { useJob } from "./context";

export function ReviewDialog({ onClose }: { onClose: () => void }) {
  const job = useJob();
  const [doc] = useState(job.doc); // what is allowed is what was shown
  return (
    <Dialog
      title={t("Do you trust this job?", "您信任这个作业吗？")}
      onClose={onClose}
      submit={{ label: t("Allow", "允许"), action: () => allow(doc).finally(job.reload) }}
    >
      <div className="review stack">
        <Powers powers={doc.unapproved} />
      </div>
    </Dialog>
  );
}

export function AlertsDialog({ onClose }: { onClose: () => void }) {
  const [{ path, version }] = useState(useJob().doc);
  const { data } = useQuery(jobAlertsQuery(path, version));
  return data && <Alerts stored={data} version={version} onClose={onClose} />;
}

function Alerts(props: { stored: Schemas["AlertForm"][]; version: string; onClose: () => void }) {
  const { doc, edit } = useJob();
  const { alerts, fields, isChanged } = useAlerts(props.stored, { job: doc.path });
  async function save() {
    const body = { version: props.version, alerts };
    const written = await got(api.POST("/api/jobs/alerts", { ...query({ path: doc.path }), body }));
    if (!(await edit([{ op: "configure", values: { alerts: written } }])))
      throw new Error(t("Not saved.", "没有保存。"));
  }
  return (
    <Dialog
      title={t("The job's alerts", "作业的通知")}
      unsaved={isChanged}
      onClose={props.onClose}
      submit={{ label: t("Save", "保存"), action: save }}
    >
      {fields}
      <small>
        {t("Addresses are kept as secrets, outside the job's file.", "地址会保存为密钥，不写入作业文件。")}
      </small>
    </Dialog>
  );
}
