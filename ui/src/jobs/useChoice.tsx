import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { api, got } from "../api/client";
import { Powers } from "../editor/Approval";
import { Labelled } from "../kit/Dialog";
import { Notice } from "../kit/States";
import { t } from "../shell/language";
import { DateChoice } from "./DateChoice";
import { flowsQuery, jobsQuery, runnableQuery } from "./queries";

/** Choosing a flow or a job with its parameters, and reviewing one that came from elsewhere. */
export function useChoice(first: string, given: Record<string, string> = {}, fixed = false) {
  const flows = useQuery(flowsQuery).data;
  const paths = [...(flows?.map(({ path }) => path) ?? []), ...(useQuery(jobsQuery).data ?? [])];
  const [picked, pick] = useState(first);
  const [params, setParams] = useState(given);
  const flow = picked || (flows && paths[0]) || "";
  const file = useQuery(runnableQuery(flow)).data;
  const powers = file?.unapproved ?? [];
  return {
    flow,
    ready: !!file,
    isJob: !!file?.is_job,
    label: (action: string) =>
      powers.length ? t(`Allow and ${action.toLowerCase()}`, `允许并${action}`) : action,
    async confirm() {
      if (file && powers.length)
        await got(api.POST("/api/runnable/approve", { body: { path: flow, version: file.version, powers } }));
      return { flow, params };
    },
    fields: (
      <>
        <Labelled label={t("Flow or job", "流程或作业")}>
          <select
            className="chooser"
            value={flow}
            disabled={fixed}
            onChange={({ target }) => {
              pick(target.value);
              setParams({});
            }}
          >
            {paths.map((path) => (
              <option key={path}>{path}</option>
            ))}
          </select>
        </Labelled>
        {flows && !paths.length && (
          <Notice tone="info">{t("Make a flow first.", "请先新建一个流程。")}</Notice>
        )}
        {Object.entries(file?.params ?? {}).map(([name, usual]) => (
          <div key={name} className="parameter">
            <Labelled label={name}>
              <input
                // An import's variable that nothing sets stands for itself.
                value={params[name] ?? (usual === `$\${${name}}` ? "" : usual)}
                onChange={({ target }) => setParams({ ...params, [name]: target.value })}
              />
            </Labelled>
            <DateChoice
              value={params[name] ?? usual}
              usual={usual}
              onChange={(value) => setParams({ ...params, [name]: value })}
            />
          </div>
        ))}
        {powers.length > 0 && (
          <div className="review stack">
            <Notice tone="warn">
              {t(
                "It was written or changed outside this studio. It wants to:",
                "它是在本工作台之外编写或修改的。它将会：",
              )}
            </Notice>
            <Powers powers={powers} />
          </div>
        )}
      </>
    ),
  };
}
