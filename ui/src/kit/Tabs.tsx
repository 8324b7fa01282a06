import type { ReactNode } from "react";

interface Props<T> {
  value: T;
  tabs: [T, ReactNode][];
  onChange: (value: T) => void;
}

export function Tabs<T extends string>({ value, tabs, onChange }: Props<T>) {
  return (
    <div className="tabs" role="tablist">
      {tabs.map(([name, label]) => (
        <button
          key={name}
          type="button"
          role="tab"
          aria-selected={name === value}
          onClick={() => onChange(name)}
        >
          {label}
        </button>
      ))}
    </div>
  );
}
