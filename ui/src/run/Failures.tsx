import { useState } from "react";
import type { Schemas } from "../api/client";
import { Dialog } from "../kit/Dialog";
import { PageView } from "../page/PageView";
import { t } from "../shell/language";
import { StepName } from "./StepName";

export function Failures({ flow, failures }: { flow: string; failures: Schemas["FailedRow"][] }) {
  const [page, setPage] = useState<string | null>(null);
  return (
    <>
      {!failures.length && <p className="muted">{t("No row has failed.", "没有失败的行。")}</p>}
      {failures.map((failure, index) => (
        <div key={index} className="failure">
          <div className="row">
            <small className="grow">
              <StepName id={failure.step} />
              {failure.place && t(", ", "，") + failure.place}
            </small>
            {failure.page && (
              <button type="button" className="link" onClick={() => setPage(failure.page)}>
                {t("See the page", "查看页面")}
              </button>
            )}
          </div>
          <p>{failure.cause}</p>
          <details>
            <summary>{t("The row", "这一行的内容")}</summary>
            <dl>
              {Object.entries(failure.input).map(([name, value]) => (
                <div key={name}>
                  <dt>{name}</dt>
                  <dd>{value?.slice(0, 1000)}</dd>
                </div>
              ))}
            </dl>
          </details>
        </div>
      ))}
      {page && (
        <Dialog wide title={t("The page as it was received", "当时收到的页面")} onClose={() => setPage(null)}>
          <PageView flow={flow} page={page} />
        </Dialog>
      )}
    </>
  );
}
