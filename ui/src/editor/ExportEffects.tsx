import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { api, got, query } from "../api/client";
import { Button } from "../kit/Button";
import { Notice } from "../kit/States";
import { t } from "../shell/language";
import { type NewStep, type Port, type Step, useEditor } from "./context";
import { portName } from "./steps";

const targetOf = ({ options = {} }: NewStep | Step) =>
  options.path ? String(options.path) : [options.db, options.table].filter(Boolean).join(": ");

/** The flow's destinations, and which of them an export of these rows takes the place of. */
export function useDestinations(shown: Port) {
  const { doc } = useEditor();
  const [kept, setKept] = useState<Record<number, boolean>>({});
  const { data } = useQuery({
    queryKey: ["destinations", doc.version, shown],
    queryFn: () => got(api.GET("/api/flow/destinations", query({ flow: doc.path, ...shown }))),
    gcTime: 0,
  });
  const all = data?.flatMap(({ step: at, is_own }) => {
    const step = doc.steps[at];
    return step ? { at, step, is_own, stays: kept[at] ?? !is_own } : [];
  });
  return { all, keep: (at: number, stays: boolean) => setKept({ ...kept, [at]: stays }) };
}

interface Props {
  shown: Port;
  sink: NewStep;
  destinations: ReturnType<typeof useDestinations>;
}

/** Says beforehand which rows are written, and what becomes of the flow's other destinations. */
export function ExportEffects({ shown, sink, destinations }: Props) {
  const editor = useEditor();
  const others = destinations.all?.filter(
    ({ step }) => step.wiring.enabled !== false && targetOf(step) !== targetOf(sink),
  );
  const last = useLastOfLine(shown);
  return (
    <>
      {last !== shown.step && (
        <Notice
          tone="warn"
          action={
            <Button onClick={() => editor.select([last])}>
              {t(`Export step ${last + 1}`, `改为导出第 ${last + 1} 步`)}
            </Button>
          }
        >
          {t(
            `These are the rows of "${portName(editor, shown)}". The steps after it are not applied.`,
            `导出的是“${portName(editor, shown)}”的行，不含它后面步骤的处理。`,
          )}
        </Notice>
      )}
      {others?.map(({ at, step, stays }) => (
        <label key={at} className="row">
          <input type="checkbox" checked={stays} onChange={() => destinations.keep(at, !stays)} />
          {t(`Keep writing to ${targetOf(step)} too`, `同时继续写入 ${targetOf(step)}`)}
          <small>{!stays && t("It is left as it is.", "它将保持原样，不再更新。")}</small>
        </label>
      ))}
    </>
  );
}

/** The last step that works on these rows. */
function useLastOfLine(shown: Port) {
  const { doc, kinds } = useEditor();
  let [end, last] = [shown, shown.step];
  doc.links.forEach(({ inputs: [feed] }, step) => {
    if (feed?.step !== end.step || feed.output !== end.output) return;
    const { name = "", wiring = {} } = doc.steps[step] ?? {};
    end = { step, output: "" };
    if (!kinds.get(name)?.sink && wiring.enabled !== false) last = step;
  });
  return last;
}
