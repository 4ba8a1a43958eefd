// The types that all of the web app's scripts share. `make lint` writes build/api.d.ts.

import type { components, paths } from "../../build/api";
import type { Gallery } from "./static/js/gallery/gallery.js";

type Below<Base extends string> = {
  [Path in keyof paths as Path extends `${Base}${infer Rest}` ? Rest : never]: paths[Path];
};
type Pattern<Path> = Path extends `${infer Head}{${string}}${infer Tail}`
  ? `${Head}${string}${Pattern<Tail>}`
  : Path;
type Offering<Routes, Method extends string> = {
  [Path in keyof Routes]: Routes[Path] extends Record<Method, object> ? Path : never;
}[keyof Routes];
type Matching<Routes, Asked> = Asked extends keyof Routes
  ? Routes[Asked]
  : {
      [Path in keyof Routes]: Asked extends Pattern<Path> ? Routes[Path] : never;
    }[keyof Routes];
type Json<Response> = Response extends { content: { "application/json": infer Body } }
  ? Required<Body>
  : null;
type Answer<Route, Method extends string> =
  Route extends Record<Method, { responses: infer Responses }>
    ? Json<Responses[keyof Responses & (200 | 201 | 202 | 204)]>
    : never;

/** A request whose path must be in the API's description, which also gives its answer. */
type Send<Routes, Method extends string> = <
  Asked extends Pattern<Offering<Routes, Method>> & string,
>(
  path: Asked,
  values?: object,
  options?: { key?: string },
) => Promise<Answer<Matching<Routes, Asked>, Method>>;

declare global {
  /** The API's schemas by name, as in `Api["TagCount"]`. */
  type Api = components["schemas"];

  interface Requests<Base extends string> {
    base: string;
    get: Send<Below<Base>, "get">;
    /** A GET for what is asked again soon: it is sent once, and gives up if no answer comes. */
    poll: Send<Below<Base>, "get">;
    /** A POST that changes nothing. */
    read: Send<Below<Base>, "post">;
    post: Send<Below<Base>, "post">;
    patch: Send<Below<Base>, "patch">;
    delete: Send<Below<Base>, "delete">;
  }

  /** A record, with what the list that holds it adds. */
  type Image = Api["Image"] & Partial<Api["Result"]> & { confidence?: number; collection?: string };

  type Child = Node | string | false | 0 | null | undefined | Child[];

  type Attributes = {
    [Name in keyof GlobalEventHandlers as Name extends `on${string}` ? Name : never]?: (
      event: Event & { currentTarget: Part },
    ) => unknown;
  } & { [name: string]: unknown };

  type ElementOf<Selector extends string> = Selector extends `${infer Tag}.${string}`
    ? ElementOf<Tag>
    : Selector extends keyof HTMLElementTagNameMap
      ? HTMLElementTagNameMap[Selector]
      : HTMLElement;

  /** An element of a template, which may be any kind of control. */
  type Part = HTMLInputElement &
    Pick<HTMLAnchorElement, "href"> &
    Pick<HTMLFormElement, "reset" | "submit"> & { elements: Parts };
  type Parts = Record<string, Part>;

  /** What lasts until its signal aborts: a page, an open image, or the whole app. */
  interface Scope {
    signal: AbortSignal;
  }

  interface Page extends Scope {
    root: HTMLElement;
    parts: Parts;
    params: URLSearchParams;
    /** JSON that is given back when Back or a reload returns to this visit. */
    memory: Record<string, any>;
    /** The viewer steps through its images. */
    gallery?: Gallery;
  }
}
