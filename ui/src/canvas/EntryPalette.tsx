import { flowName } from "../api/client";
import { Chooser } from "../kit/Chooser";
import { Tabs } from "../kit/Tabs";
import { t } from "../shell/language";
import { useJob } from "./context";
import { EntryIcon } from "./EntryIcon";
import { EACH_WAY, WAYS, type Way } from "./paths";
import { useFiles } from "./useFiles";

export function EntryPalette({ way }: { way: Way }) {
  const job = useJob();
  const files = useFiles();
  const kinds = job.catalog.entries.filter((kind) => !kind.for_imports);
  const ready = kinds.flatMap((kind) =>
    (files[kind.name] ?? []).map(({ path, written }) => ({
      kind,
      name: path,
      label: flowName(path),
      help: kind.help,
      search: flowName(path).toLowerCase(),
      options: { [kind.file_option ?? ""]: written },
      heading: t("This workspace's flows and jobs", "工作区中的流程和作业"),
    })),
  );
  const blank = kinds.map((kind) => ({ ...kind, kind, options: {}, heading: t("Actions", "操作") }));
  const items = [...ready, ...blank];
  async function add({ kind, options }: (typeof items)[number]) {
    const added = await job.edit((_, [after = null]) => [
      { op: "add_entry", kind: kind.name, options, after, way },
    ]);
    if (added) job.setPanel({ show: "entry", isNew: true });
  }
  const after = job.doc.paths[job.at]?.name;
  return (
    <>
      {after && (
        <div className="after">
          <small className="clip">{t(`After "${after}"`, `接在“${after}”之后`)}</small>
          <Tabs
            value={way}
            onChange={(way) => job.setPanel({ show: "palette", way })}
            tabs={EACH_WAY.map((each) => [each, WAYS[each].label])}
          />
        </div>
      )}
      <Chooser
        items={items}
        label={t("Search entries", "搜索作业项")}
        none={t("Nothing matches.", "没有匹配的作业项。")}
        hint={t("Click it, or press Enter, to add it.", "点击或按回车即可添加。")}
        opened={job.panel}
        heading={(item) => item.heading}
        choice={(item, props) => (
          <button {...props}>
            <EntryIcon kind={item.kind} />
            <span className="grow clip">{item.label}</span>
          </button>
        )}
        onChoose={add}
        onClose={() => job.setPanel(null)}
      />
    </>
  );
}
