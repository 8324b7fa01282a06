import { Dialog } from "../kit/Dialog";
import { useFields } from "../kit/useFields";
import { t } from "../shell/language";
import { Replacing } from "./Dependents";
import { store } from "./store";

/** With a `name`, it gives that secret a new value. */
export function SecretDialog(props: { name: string; known: string[]; onClose: () => void }) {
  const { form, field } = useFields({ name: props.name, value: "" });
  const name = form.name.trim();
  const replaces = props.known.includes(name);
  return (
    <Dialog
      title={props.name ? t("Change the secret", "修改密钥") : t("New secret", "新建密钥")}
      onClose={props.onClose}
      submit={{
        label: replaces ? t("Replace", "替换") : t("Save", "保存"),
        action: () => store("secrets", name, form.value),
      }}
    >
      {field("name", t("Name", "名称"), { required: true, disabled: !!props.name })}
      {field("value", t("Value", "内容"), { required: true, type: "password", autoComplete: "new-password" })}
      {replaces && <Replacing kind="secrets" name={name} />}
      <p className="muted">
        {t("In a step, write ", "在步骤中这样引用：")}
        <code>{`\${secret.${name || "NAME"}}`}</code>
      </p>
    </Dialog>
  );
}
