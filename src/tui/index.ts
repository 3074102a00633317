/** The entry point of the picker. */
import type { RenderOptions } from "../render/options.ts";
import type { ServiceOptions } from "./service.ts";
import type { PickerChoice } from "./session-actions.ts";
import { type PickerRequest, SessionList } from "./session-list.ts";

/** Returns undefined if the user leaves without choosing a session. The terminal is restored in every case. */
export async function runPicker(
  request: PickerRequest,
  options: ServiceOptions & RenderOptions,
): Promise<PickerChoice | undefined> {
  // The first search runs while the UI library loads.
  const list = new SessionList(request, { isDemo: options.isDemo, reveal: options.reveal });
  try {
    const [{ runScreen }, { Picker }] = await Promise.all([import("./screen.ts"), import("./picker.ts")]);
    return await runScreen<PickerChoice>((screen) => new Picker(screen, list, options));
  } finally {
    list.close();
  }
}
