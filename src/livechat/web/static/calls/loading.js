import { ApiError, ignoreRefusal } from "../net/api.js";

/** Everything that makes and shows a call is fetched on first use. */
export const actions = () =>
  import("./lazy/actions.js").catch((error) => {
    throw error instanceof TypeError ? new ApiError(0) : error;
  });

/** For the moment before it is needed. */
export const preload = () => actions().catch(ignoreRefusal);
