import { Download } from "lucide-react";
import { useState } from "react";
import { Button } from "../kit/Button";
import { PanelFrame } from "../kit/PanelFrame";
import { useFirstRequired } from "../kit/useFirstRequired";
import { Failures } from "../run/Failures";
import { t } from "../shell/language";
import { AttachmentsDialog } from "./AttachmentsDialog";
import { CellPanel } from "./CellPanel";
import { useEditor } from "./context";
import { ExportDialog } from "./ExportDialog";
import { FlowPanel } from "./FlowPanel";
import { Palette } from "./Palette";
import { SearchDialog } from "./SearchDialog";
import { SimilarDialog } from "./SimilarDialog";
import { StepPanel } from "./StepPanel";

export function SidePanel() {
  const { panel, setPanel, step, at, kinds, outsideEdits } = useEditor();
  // A step that was just added is ready to be typed into.
  const box = useFirstRequired(panel?.show === "step" && panel);
  if (!panel || panel.show === "next" || (panel.show === "step" && !step)) return null;
  if (panel.show === "similar") return <SimilarDialog column={panel.column} />;
  if (panel.show === "export") return <ExportDialog rows={panel.rows} onClose={() => setPanel(null)} />;
  if (panel.show === "search") return <SearchDialog {...panel} />;
  if (panel.show === "attachments") return <AttachmentsDialog column={panel.column} />;
  const column = panel.show === "palette" ? panel.column : panel.show === "cell" ? panel.place.column : "";
  const titles = {
    step: kinds.get(step?.name ?? "")?.label ?? t("Unknown step", "无法识别的步骤"),
    palette: column ? t(`Add a step for "${column}"`, `为“${column}”添加步骤`) : t("Add a step", "添加步骤"),
    cell: column,
    failures: t("Failed rows", "失败的行"),
    flow: t("Parameters and settings", "参数与设置"),
  };
  return (
    <PanelFrame ref={box} title={titles[panel.show]} onClose={() => setPanel(null)}>
      {panel.show === "palette" ? (
        <Palette column={panel.column} />
      ) : (
        <div className="stack scroll" key={`${panel.show} ${at} ${step?.name} ${outsideEdits}`}>
          {panel.show === "step" && step && <StepPanel step={step} at={at} />}
          {panel.show === "cell" && <CellPanel place={panel.place} />}
          {panel.show === "flow" && <FlowPanel />}
          {panel.show === "failures" && <FailuresPanel />}
        </div>
      )}
    </PanelFrame>
  );
}

function FailuresPanel() {
  const { doc, preview, at } = useEditor();
  const [exporting, setExporting] = useState(false);
  const table = preview.data?.table;
  return (
    <>
      <Button icon={Download} onClick={() => setExporting(true)}>
        {t("Write failed rows to a place of their own…", "把失败的行单独导出…")}
      </Button>
      <Failures flow={doc.path} failures={table?.failures ?? []} />
      {exporting && (
        <ExportDialog
          rows={{ step: table?.step ?? at, output: "errors" }}
          onClose={() => setExporting(false)}
        />
      )}
    </>
  );
}
