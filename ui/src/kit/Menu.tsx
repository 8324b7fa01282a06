import * as Dropdown from "@radix-ui/react-dropdown-menu";
import type { LucideIcon } from "lucide-react";
import { type ReactNode, useState } from "react";
import { complain } from "./toast";

export function Menu({ trigger, children }: { trigger: ReactNode; children: ReactNode }) {
  const [open, setOpen] = useState(false);
  return (
    <Dropdown.Root modal={false} open={open} onOpenChange={setOpen}>
      <Dropdown.Trigger asChild>{trigger}</Dropdown.Trigger>
      {open && (
        <Dropdown.Portal>
          <Dropdown.Content
            className="menu"
            align="start"
            sideOffset={4}
            collisionPadding={8}
            // An item may have put the focus in a field of its own.
            onCloseAutoFocus={(event) => document.activeElement !== document.body && event.preventDefault()}
          >
            {children}
          </Dropdown.Content>
        </Dropdown.Portal>
      )}
    </Dropdown.Root>
  );
}

interface ItemProps {
  icon?: LucideIcon;
  hint?: string;
  action: () => unknown;
  children: ReactNode;
}

export function Item({ icon: Icon, hint, action, children }: ItemProps) {
  return (
    <Dropdown.Item
      className="item"
      onSelect={() => setTimeout(() => Promise.resolve(action()).catch(complain))}
    >
      {Icon && <Icon size={15} />}
      <span className="grow clip">{children}</span>
      {hint && <small>{hint}</small>}
    </Dropdown.Item>
  );
}

export const Heading = ({ children }: { children: ReactNode }) => (
  <Dropdown.Label className="heading">{children}</Dropdown.Label>
);

export const Rule = () => <Dropdown.Separator className="rule" />;
