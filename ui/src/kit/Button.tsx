import { LoaderCircle, type LucideIcon } from "lucide-react";
import { type ComponentProps, type MouseEvent, useState } from "react";
import { complain } from "./toast";

interface Props extends Omit<ComponentProps<"button">, "onClick"> {
  icon?: LucideIcon;
  look?: "primary" | "quiet" | "soft" | "icon";
  busy?: boolean;
  /** While a promise that it returns is pending, the button shows a spinner. A rejection is shown. */
  onClick?: (event: MouseEvent<HTMLButtonElement>) => unknown;
}

export function Button({ icon: Icon, look, busy, onClick, children, disabled, ...rest }: Props) {
  const [pending, setPending] = useState(false);
  function click(event: MouseEvent<HTMLButtonElement>) {
    const result = pending ? null : onClick?.(event);
    if (!(result instanceof Promise)) return;
    setPending(true);
    result.catch(complain).finally(() => setPending(false));
  }
  return (
    <button
      type="button"
      {...rest}
      className={`button ${look ?? ""}`}
      disabled={disabled || busy}
      onClick={click}
    >
      {pending || busy ? <LoaderCircle size={15} className="spin" /> : Icon && <Icon size={15} />}
      {children}
    </button>
  );
}

export const IconButton = ({ label, ...rest }: Props & { label: string }) => (
  <Button look="icon" aria-label={label} title={label} {...rest} />
);
