import js from "@eslint/js";
import ts from "typescript-eslint";

export default [{ ignores: ["build", "generated"] }, js.configs.recommended, ...ts.configs.strict];
