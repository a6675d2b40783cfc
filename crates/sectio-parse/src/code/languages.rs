//! The table of languages. A new one is a row here and a fixture in `tests/code`.
//!
//! Kinds and fields are those of each grammar's `node-types.json`; `path` explains the paths.

use super::language::Keep::{MultiLine, Notable};
use super::language::Members::{Locals, Unparsed};
use super::language::{Language, Rule, leaf, scope};
use super::path::Path;

pub(super) static LANGUAGES: &[&Language] = &[&PYTHON, &RUST, &JAVASCRIPT, &TYPESCRIPT, &TSX, &GO];

static PYTHON: Language = Language {
    extensions: &["py", "pyi", "pyw"],
    files: &["sconstruct", "sconscript"],
    interpreters: &["python", "pypy", "uv"],
    rules: &[
        leaf("function_definition", "function").members(Locals),
        scope("class_definition", "class"),
        leaf("type_alias_statement", "type").name("left/*:identifier").body("right"),
        leaf("assignment", "constant").name("left:identifier").body("right").keep(MultiLine),
    ],
    containers: &[
        "block",
        "if_statement",
        "elif_clause",
        "else_clause",
        "try_statement",
        "except_clause",
        "finally_clause",
        "with_statement",
        "for_statement",
        "while_statement",
        "match_statement",
        "case_clause",
    ],
    wrappers: &["decorated_definition", "expression_statement"],
    attributes: &[("decorator", ".")],
    imports: &[
        ("import_statement", "name:dotted_name"),
        ("import_statement", "name:aliased_import/name"),
        ("import_from_statement", "module_name"),
    ],
    calls: &[("call", "function")],
    ..Language::new("python", tree_sitter_python::LANGUAGE)
};

static RUST: Language = Language {
    extensions: &["rs"],
    interpreters: &["rust-script", "cargo"],
    rules: &[
        leaf("function_item", "function"),
        leaf("function_signature_item", "function"),
        leaf("struct_item", "struct"),
        leaf("union_item", "union"),
        leaf("enum_item", "enum"),
        leaf("type_item", "type").keep(Notable),
        scope("trait_item", "trait"),
        scope("impl_item", "impl").name("type/*:type_identifier,primitive_type | type").implements("trait"),
        scope("mod_item", "module").when("body"),
        leaf("macro_definition", "macro").body("."),
        leaf("const_item", "constant").body("value").keep(Notable),
        leaf("static_item", "constant").body("value").keep(Notable),
        leaf("macro_invocation", "block").name("macro").body(":token_tree").members(Unparsed).keep(MultiLine),
    ],
    containers: &["foreign_mod_item", "declaration_list"],
    wrappers: &["expression_statement"],
    attributes: &[("attribute_item", ".")],
    imports: &[
        ("use_declaration", "argument:use_as_clause/path | argument"),
        ("extern_crate_declaration", "name"),
        ("mod_item", "$:identifier"),
    ],
    calls: &[("call_expression", "function"), ("macro_invocation", "macro")],
    ..Language::new("rust", tree_sitter_rust::LANGUAGE)
};

const JS_FUNCTION_VALUE: Path = "value:arrow_function,function_expression,generator_function";
const JS_TEST: Path = "function=describe,context,suite,it,test,specify \
    | function/object=describe,it,test | function/function/object=describe,it,test";

/// TypeScript's grammar extends JavaScript's, so they share their rules.
const JS_RULES: &[Rule] = &[
    leaf("function_declaration", "function").members(Locals),
    leaf("generator_function_declaration", "function").members(Locals),
    leaf("function_signature", "function"),
    scope("class_declaration", "class"),
    scope("abstract_class_declaration", "class"),
    leaf("method_definition", "method").members(Locals),
    leaf("method_signature", "method"),
    leaf("abstract_method_signature", "method"),
    leaf("interface_declaration", "interface"),
    leaf("enum_declaration", "enum"),
    leaf("type_alias_declaration", "type").body("value"),
    scope("internal_module", "namespace"),
    scope("module", "module"),
    leaf("variable_declarator", "function").when(JS_FUNCTION_VALUE).body("value/body").members(Locals),
    scope("variable_declarator", "class").when("value:class").body("value/body"),
    scope("variable_declarator", "constant")
        .name("name:identifier")
        .when("value:object | value:as_expression,satisfies_expression/^:object")
        .body("value:object | value/^")
        .keep(Notable),
    leaf("variable_declarator", "constant")
        .name("name:identifier")
        .body("value/arguments/$/body | value/function/^/body | value")
        .members(Locals)
        .keep(Notable),
    leaf("field_definition", "method").when(JS_FUNCTION_VALUE).name("property").body("value/body"),
    leaf("public_field_definition", "method").when(JS_FUNCTION_VALUE).body("value/body"),
    leaf("pair", "method").when(JS_FUNCTION_VALUE).name("key").body("value/body").keep(MultiLine),
    scope("pair", "constant").when("value:object/:method_definition").name("key").body("value"),
    leaf("assignment_expression", "function")
        .when("right:arrow_function,function_expression,generator_function")
        .name("left=!module.exports | right/name | left")
        .body("right/body")
        .members(Locals),
    scope("assignment_expression", "class").when("right:class").name("right/name | left").body("right/body"),
    scope("assignment_expression", "constant")
        .when("right:object")
        .name("left")
        .body("right")
        .keep(MultiLine),
    leaf("export_statement", "function")
        .when(JS_FUNCTION_VALUE)
        .name("value/name | :default")
        .body("value/body")
        .members(Locals),
    scope("export_statement", "class").when("value:class").name("value/name | :default").body("value/body"),
    scope("export_statement", "constant")
        .when("value")
        .name(":default")
        .body("value/arguments/^:object | value")
        .keep(MultiLine),
    scope("call_expression", "test")
        .when(JS_TEST)
        .name("arguments/^:string,template_string")
        .body("arguments/:arrow_function,function_expression/body"),
];

pub(super) static JAVASCRIPT: Language = Language {
    extensions: &["js", "jsx", "mjs", "cjs"],
    interpreters: &["node", "nodejs"],
    ..js("javascript", tree_sitter_javascript::LANGUAGE)
};

pub(super) static TYPESCRIPT: Language = Language {
    extensions: &["ts", "mts", "cts"],
    interpreters: &["deno", "bun", "ts-node", "tsx"],
    ..js("typescript", tree_sitter_typescript::LANGUAGE_TYPESCRIPT)
};

pub(super) static TSX: Language =
    Language { extensions: &["tsx"], ..js("tsx", tree_sitter_typescript::LANGUAGE_TSX) };

const fn js(name: &'static str, grammar: tree_sitter_language::LanguageFn) -> Language {
    Language {
        rules: JS_RULES,
        // From `call_expression` on, these lead into a function that wraps a whole module.
        containers: &[
            "statement_block",
            "if_statement",
            "else_clause",
            "try_statement",
            "call_expression",
            "arguments",
            "parenthesized_expression",
            "unary_expression",
            "function_expression",
            "arrow_function",
        ],
        wrappers: &[
            "export_statement",
            "lexical_declaration",
            "variable_declaration",
            "expression_statement",
            "ambient_declaration",
        ],
        attributes: &[("decorator", ".")],
        imports: &[
            ("import_statement", "source | :import_require_clause/source"),
            ("export_statement", "source"),
            ("call_expression", "?function=require,import/arguments/^:string"),
        ],
        calls: &[
            ("call_expression", "function"),
            ("new_expression", "constructor"),
            ("jsx_opening_element", "name"),
            ("jsx_self_closing_element", "name"),
        ],
        ..Language::new(name, grammar)
    }
}

static GO: Language = Language {
    extensions: &["go"],
    rules: &[
        leaf("function_declaration", "function"),
        leaf("method_declaration", "method").owner("receiver/*:type_identifier"),
        leaf("type_spec", "struct").when("type:struct_type").body("type/:field_declaration_list"),
        leaf("type_spec", "interface").when("type:interface_type").body("type"),
        leaf("type_spec", "type"),
        leaf("type_alias", "type"),
        leaf("const_declaration", "constant").name("*:identifier=!_").body("?:("),
        leaf("var_declaration", "variable")
            .name("*:identifier=!_")
            .body(":var_spec_list | :var_spec/value/^/body")
            .keep(MultiLine),
    ],
    wrappers: &["type_declaration"],
    imports: &[("import_spec", "path")],
    calls: &[("call_expression", "function")],
    ..Language::new("go", tree_sitter_go::LANGUAGE)
};
