import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { api, got, query } from "../api/client";
import { Dialog } from "../kit/Dialog";
import { Notice } from "../kit/States";
import { t } from "../shell/language";

export interface Used {
  kind: "flow" | "connections" | "secrets";
  name: string;
}

const KINDS = {
  flow: t("Flow", "流程"),
  job: t("Job", "作业"),
  schedule: t("Schedule", "计划"),
  backfill: t("Backfill", "补数"),
  connection: t("Connection", "连接"),
  setting: t("Setting", "设置"),
};

/** What uses it, a line for each. */
function useDependents({ kind, name }: Used) {
  const { data, error } = useQuery({
    queryKey: ["dependents", kind, name],
    queryFn: () => got(api.GET("/api/dependents", query({ kind, name }))),
    gcTime: 0,
  });
  return { lines: data?.map((each) => `${KINDS[each.kind]}${t(": ", "：")}${each.name}`), error };
}

/** For a name that is taken already. */
export function Replacing(used: Used) {
  const { lines = [] } = useDependents(used);
  const replaces = t(`This replaces "${used.name}".`, `将替换已有的“${used.name}”。`);
  const users = lines.length ? t(" These use it:", "以下各项正在使用它：") : "";
  return <Notice tone="warn">{[replaces + users, ...lines].join("\n")}</Notice>;
}

export function RemoveDialog(
  props: Used & { remove: () => unknown; onClose: () => void; children?: ReactNode },
) {
  const { lines, error } = useDependents(props);
  return (
    <Dialog
      title={t(`Remove "${props.name}"?`, `删除“${props.name}”？`)}
      onClose={props.onClose}
      submit={{ label: t("Remove", "删除"), action: props.remove, disabled: !lines && !error }}
    >
      {error && <Notice tone="bad">{error.message}</Notice>}
      {lines?.length === 0 && <p>{t("Nothing in this workspace names it.", "工作区中没有别处引用它。")}</p>}
      {!!lines?.length && (
        <Notice tone="warn">
          {[t("These will stop working:", "以下各项将无法再运行："), ...lines].join("\n")}
        </Notice>
      )}
      {props.children}
    </Dialog>
  );
}

/** Of a flow or a job. */
export function DeleteFileDialog(props: { path: string; onDeleted: () => unknown; onClose: () => void }) {
  const remove = () => got(api.DELETE("/api/flow", query({ flow: props.path }))).then(props.onDeleted);
  return (
    <RemoveDialog kind="flow" name={props.path} remove={remove} onClose={props.onClose}>
      <small>
        {t(
          "The file goes to .windrow/deleted in the workspace. Its schedules are switched off.",
          "文件会移到工作区的 .windrow/deleted 文件夹，它的计划会停用。",
        )}
      </small>
    </RemoveDialog>
  );
}
