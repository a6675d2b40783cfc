import type { Slot } from "./slot";
export * from "./net";

export interface Options<T> {
  size: T;
  open(): void;
}

export type Id = string | number;
export const enum State { Idle }

export function open(url: string): void;
export function open(url: unknown) {
  dial<string>(<string>url);
}

@Injectable()
export abstract class Pool<T> {
  @Input() size = 4;
  /** Waits. */
  @Trace({ all: true })
  acquire(): T {
    return this.take();
  }
  protected abstract take(): T;
  private close = (): void => {};
}

declare module "express" {
  interface Request {}
}

namespace Net.Tcp {
  export const codes = {
    ok() {},
  } as const;
}

export default {
  data() {},
};
