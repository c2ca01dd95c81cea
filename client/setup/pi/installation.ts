// `longhaulctl setup` writes this file anew, with the full paths.
export const installation: { shim: string; ctl: string; home: string | null } = {
  shim: "longhaul-hook",
  ctl: "longhaulctl",
  home: null,
};
