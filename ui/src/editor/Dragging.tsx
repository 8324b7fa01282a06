import {
  DndContext,
  type DragEndEvent,
  DragOverlay,
  PointerSensor,
  pointerWithin,
  useSensor,
  useSensors,
} from "@dnd-kit/core";
import { type ReactNode, useState } from "react";
import { type Kind, useEditor } from "./context";
import { moveSteps } from "./selection";
import { addStep, stepFor } from "./steps";

/** What is dragged: a kind of step from the palette, or a step. Where it lands: a column, or a step. */
interface Load {
  kind?: Kind;
  index?: number;
  column?: string;
}

const POINTER = { activationConstraint: { distance: 5 } };

export function Dragging({ children }: { children: ReactNode }) {
  const editor = useEditor();
  const [kind, setKind] = useState<Kind>();
  const sensors = useSensors(useSensor(PointerSensor, POINTER));
  function drop({ active, over }: DragEndEvent) {
    setKind(undefined);
    const [from, to]: (Load | undefined)[] = [active.data.current, over?.data.current];
    if (!from || !to) return;
    if (from.kind)
      addStep(editor, stepFor(from.kind, to.column), to.index === undefined ? undefined : to.index + 1);
    else if (from.index !== undefined && to.index !== undefined && from.index !== to.index)
      moveSteps(editor, editor.selection.includes(from.index) ? editor.selection : [from.index], to.index);
  }
  return (
    <DndContext
      sensors={sensors}
      collisionDetection={pointerWithin}
      autoScroll={!kind}
      onDragStart={({ active }) => setKind((active.data.current as Load).kind)}
      onDragCancel={() => setKind(undefined)}
      onDragEnd={drop}
    >
      {children}
      {kind && (
        <DragOverlay dropAnimation={null}>
          <div className="dragged">{kind.label}</div>
        </DragOverlay>
      )}
    </DndContext>
  );
}
