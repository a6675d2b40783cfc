//! The table of languages. A new one is a row here and a fixture in `tests/code`.
//!
//! `language`, `family` and `rule` document the fields of a row, and `path` the syntax of paths.
//! What a language's nodes do with names is in `symbols/rules`.
//! Kinds of node and their fields are those of each grammar's `node-types.json`.

use super::language::{
    CodeTags, CommentSyntax, Dialect, HandWrittenScanner, Language, OffsideRule,
};
use super::path::NodePath;
use super::rule::Keep::{MultiLine, Notable};
use super::rule::Members::{Locals, Unparsed};
use super::rule::Naming::{Labels, Selector};
use super::rule::{Rule, leaf, scope};
use super::symbols::SymbolReader;
use super::symbols::rules::{go, javascript, others, python, rust};
use super::{c, component, detect, directives, errors, offside, rewrites, shell, sql};

pub(super) static LANGUAGES: &[&Language] = &[
    &PYTHON,
    &RUST,
    &JAVASCRIPT,
    &TYPESCRIPT,
    &TSX,
    &GO,
    &C,
    &CPP,
    &JAVA,
    &CSHARP,
    &KOTLIN,
    &SWIFT,
    &RUBY,
    &PHP,
    &SCALA,
    &BASH,
    &LUA,
    &ELIXIR,
    &DART,
    &ZIG,
    &SQL,
    &VUE,
    &SVELTE,
    &TERRAFORM,
    &PROTOBUF,
    &CSS,
];

static PYTHON: Language = Language {
    extensions: &["py", "pyi", "pyw"],
    files: &["sconstruct", "sconscript"],
    interpreters: &["python", "pypy", "uv"],
    folder_stems: &["__init__"],
    entry_stems: &["__init__", "__main__", "main"],
    stub_endings: &[".pyi"],
    test_file_words: &["conftest"],
    respellings: &[
        ("lazy import ", "import      "),
        ("lazy from ", "from      "),
    ],
    grammar_gaps: &[("type_parameter", ".")],
    rules: &[
        leaf("function_definition", "function").members(Locals),
        scope("class_definition", "class"),
        leaf("type_alias_statement", "type")
            .name("left/*:identifier")
            .body("right"),
        leaf("assignment", "constant")
            .name("left:identifier")
            .body("right")
            .keep(MultiLine),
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
    comments: CommentSyntax {
        text_prefixes: &["# ", "\"\"\""],
        ..CommentSyntax::HASH
    },
    offside: Some(OffsideRule {
        misindented_statements: offside::misindented_statements,
        lines_in_strings: offside::lines_in_strings,
        docstring_end: offside::docstring_end,
    }),
    prologue: &[
        "# -*-",
        "# coding:",
        "# coding=",
        "# encoding:",
        "# encoding=",
    ],
    symbol_reader: SymbolReader::Tree(&python::FORMS),
    family: python::FAMILY,
    ..Language::new("python", tree_sitter_python::LANGUAGE)
};

static RUST: Language = Language {
    extensions: &["rs"],
    interpreters: &["rust-script", "cargo"],
    folder_stems: &["mod"],
    respellings: &[
        ("try!(", "trY!("),
        (" safe fn ", "      fn "),
        (" safe static ", "      static "),
    ],
    grammar_gaps: &[("token_tree", "."), ("macro_definition", ".")],
    entry_stems: &["main", "lib"],
    rules: &[
        leaf("function_item", "function"),
        leaf("function_signature_item", "function"),
        leaf("struct_item", "struct"),
        leaf("union_item", "union"),
        leaf("enum_item", "enum"),
        leaf("type_item", "type").keep(Notable),
        scope("trait_item", "trait"),
        scope("impl_item", "impl")
            .name("type/*:type_identifier,primitive_type | type")
            .implements("trait"),
        scope("mod_item", "module").when("body"),
        leaf("macro_definition", "macro").body("."),
        leaf("const_item", "constant").body("value").keep(Notable),
        leaf("static_item", "constant").body("value").keep(Notable),
        leaf("macro_invocation", "block")
            .name("macro")
            .body(":token_tree")
            .members(Unparsed)
            .keep(MultiLine),
    ],
    containers: &["foreign_mod_item", "declaration_list"],
    wrappers: &["expression_statement"],
    attributes: &[("attribute_item", ".")],
    prologue: &["//!", "#!["],
    missed_errors: Some(errors::rust_macros_without_semicolon),
    symbol_reader: SymbolReader::Tree(&rust::FORMS),
    family: rust::FAMILY,
    has_implicit_return: true,
    ..Language::new("rust", tree_sitter_rust::LANGUAGE)
};

const JS_FUNCTION_VALUE: NodePath = "value:arrow_function,function_expression,generator_function";
/// A function with a block in a wrapper, such as `debounce(() => { … })`. The path leads to the block.
const JS_WRAPPED_FUNCTION: NodePath =
    "value:call_expression/arguments/:arrow_function,function_expression/body:statement_block";
/// The object in `createSlice({ … })`, `new Store({ … })` or `defineStore("cart", { … })`.
const JS_WRAPPED_OBJECT: NodePath = "value:call_expression,new_expression/arguments/?^:!arrow_function,function_expression/$:object";
const JS_TEST: NodePath = "function=describe,context,suite,it,test,specify \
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
    leaf("variable_declarator", "function")
        .when(JS_FUNCTION_VALUE)
        .body("value/body")
        .members(Locals),
    scope("variable_declarator", "class")
        .when("value:class")
        .body("value/body"),
    scope("variable_declarator", "constant")
        .name("name:identifier")
        .when("value:object | value:as_expression,satisfies_expression/^:object")
        .body("value:object | value/^")
        .keep(Notable),
    scope("variable_declarator", "constant")
        .name("name:identifier")
        .when(JS_WRAPPED_OBJECT)
        .body(JS_WRAPPED_OBJECT)
        .keep(Notable),
    leaf("variable_declarator", "constant")
        .name("name:identifier")
        .body("value/arguments/$/body | value/function/^/body | value")
        .members(Locals)
        .keep(Notable),
    leaf("field_definition", "method")
        .when(JS_FUNCTION_VALUE)
        .name("property")
        .body("value/body"),
    leaf("public_field_definition", "method")
        .when(JS_FUNCTION_VALUE)
        .body("value/body"),
    leaf("field_definition", "field")
        .when(JS_WRAPPED_FUNCTION)
        .name("property")
        .body(JS_WRAPPED_FUNCTION)
        .keep(MultiLine),
    leaf("public_field_definition", "field")
        .when(JS_WRAPPED_FUNCTION)
        .body(JS_WRAPPED_FUNCTION)
        .keep(MultiLine),
    leaf("pair", "field")
        .when(JS_WRAPPED_FUNCTION)
        .name("key")
        .body(JS_WRAPPED_FUNCTION)
        .keep(MultiLine),
    leaf("pair", "method")
        .when(JS_FUNCTION_VALUE)
        .name("key")
        .body("value/body")
        .keep(MultiLine),
    scope("pair", "object")
        .when("value:object/:method_definition | value:object/:pair/value/body:statement_block")
        .name("key")
        .body("value"),
    leaf("assignment_expression", "function")
        .when("right:arrow_function,function_expression,generator_function")
        .name("left=!module.exports | right/name | left")
        .body("right/body")
        .members(Locals),
    leaf("assignment_expression", "function")
        .when("right:assignment_expression/right:arrow_function,function_expression")
        .name("left=!module.exports | right/left")
        .body("right/right/body")
        .members(Locals),
    scope("assignment_expression", "class")
        .when("right:class")
        .name("right/name | left")
        .body("right/body"),
    scope("assignment_expression", "constant")
        .when("right:object")
        .name("left")
        .body("right")
        .keep(MultiLine),
    // A function in a wrapper: `exports.list = wrap(async () => { … })`.
    leaf("assignment_expression", "constant")
        .when("right:call_expression/arguments/:arrow_function,function_expression")
        .name("left:member_expression")
        .body("right/arguments/$/body | right")
        .members(Locals)
        .keep(MultiLine),
    leaf("export_statement", "function")
        .when(JS_FUNCTION_VALUE)
        .name("value/name | :default")
        .body("value/body")
        .members(Locals),
    scope("export_statement", "class")
        .when("value:class")
        .name("value/name | :default")
        .body("value/body"),
    scope("export_statement", "constant")
        .when("value")
        .name(":default")
        .body("value/arguments/^:object | value")
        .keep(MultiLine),
    scope("class", "class"),
    scope("call_expression", "object")
        .when("?function=Object.assign/arguments/$:object/:method_definition")
        .name("arguments/^:identifier,member_expression")
        .body("arguments/$"),
    scope("call_expression", "test")
        .when(JS_TEST)
        .name("arguments/^:string,template_string")
        .body("arguments/:arrow_function,function_expression/body"),
];

const JS_EXTENSIONS: &[&str] = &["js", "jsx", "mjs", "cjs"];

pub(super) static JAVASCRIPT: Language = Language {
    extensions: JS_EXTENSIONS,
    interpreters: &["node", "nodejs"],
    dialect: Some(Dialect {
        language: &FLOW,
        extensions: JS_EXTENSIONS,
        matches: detect::has_flow_pragma,
    }),
    ..js("javascript", tree_sitter_javascript::LANGUAGE)
};

pub(super) static TYPESCRIPT: Language = Language {
    extensions: &["ts", "mts", "cts"],
    interpreters: &["deno", "bun", "ts-node", "tsx"],
    stub_endings: &[".d.ts", ".d.mts", ".d.cts"],
    rewrites: &[
        rewrites::blank_variance,
        rewrites::separate_members,
        rewrites::blank_tag_arguments,
    ],
    ..js("typescript", tree_sitter_typescript::LANGUAGE_TYPESCRIPT)
};

pub(super) static TSX: Language = Language {
    extensions: &["tsx"],
    rewrites: &[rewrites::blank_variance],
    ..js("tsx", tree_sitter_typescript::LANGUAGE_TSX)
};

/// JavaScript with Flow's types, most of which TypeScript's grammar reads.
static FLOW: Language = Language {
    respellings: &[
        ("export type *", "export      *"),
        ("component ", "function  "),
        (": ?(", ":  ("),
    ],
    rewrites: &[
        rewrites::blank_variance,
        rewrites::blank_type_spreads,
        rewrites::blank_component_types,
    ],
    grammar_gaps: &[("program", ".")],
    ..js("javascript", tree_sitter_typescript::LANGUAGE_TSX)
};

/// What the rows of JavaScript and TypeScript have in common.
const fn js(name: &'static str, grammar: tree_sitter_language::LanguageFn) -> Language {
    Language {
        folder_stems: &["index", "mod"],
        entry_stems: &["index", "main"],
        rules: JS_RULES,
        // From `call_expression` on, these lead to closures and anonymous classes.
        containers: &[
            "statement_block",
            "if_statement",
            "else_clause",
            "try_statement",
            "call_expression",
            "arguments",
            "parenthesized_expression",
            "unary_expression",
            "class",
            "class_body",
        ],
        closures: &["function_expression", "arrow_function"],
        anonymous_types: &["object", "class_body"],
        wrappers: &[
            "export_statement",
            "lexical_declaration",
            "variable_declaration",
            "expression_statement",
            "ambient_declaration",
        ],
        attributes: &[("decorator", ".")],
        // A bare `&` is valid in JSX text.
        respellings: &[("&", "|"), ("export type *", "export      *")],
        grammar_gaps: &[
            ("type_parameters", "."),
            ("type_arguments", "."),
            ("type_annotation", "."),
            ("type_alias_declaration", "value"),
            ("interface_body", "."),
            ("ambient_declaration", "."),
            ("import_statement", "source"),
            // A tagged template with type arguments.
            ("non_null_expression", "^:instantiation_expression"),
            // `export default function (): Pool;`
            ("ERROR", "?:default/:function"),
        ],
        prologue: &["'use ", "\"use ", "/// <reference"],
        symbol_reader: SymbolReader::Tree(&javascript::FORMS),
        family: javascript::FAMILY,
        ..Language::new(name, grammar)
    }
}

static GO: Language = Language {
    extensions: &["go"],
    respellings: &[("new(", "neW(")],
    rules: &[
        leaf("function_declaration", "function"),
        leaf("method_declaration", "method").owner("receiver/*:type_identifier"),
        leaf("type_spec", "struct")
            .when("type:struct_type")
            .body("type/:field_declaration_list"),
        leaf("type_spec", "interface")
            .when("type:interface_type")
            .body("type"),
        leaf("type_spec", "type"),
        leaf("type_alias", "type"),
        leaf("const_declaration", "constant")
            .name("*:identifier=!_")
            .body("?:("),
        leaf("var_declaration", "variable")
            .name("*:identifier=!_")
            .body(":var_spec_list | :var_spec/value/^/body | :var_spec/value/^/operand/body")
            .keep(MultiLine),
    ],
    wrappers: &["type_declaration"],
    prologue: &["//go:build", "package "],
    symbol_reader: SymbolReader::Tree(&go::FORMS),
    family: go::FAMILY,
    ..Language::new("go", tree_sitter_go::LANGUAGE)
};

const C_SCANNER: HandWrittenScanner = HandWrittenScanner {
    scan: c::scan,
    unpaired_brackets: c::unpaired_brackets,
};

static C: Language = Language {
    extensions: &["c", "h"],
    dialect: Some(Dialect {
        language: &CPP,
        extensions: &["h"],
        matches: detect::has_cpp_keywords,
    }),
    scanner: Some(C_SCANNER),
    has_conditional_directives: true,
    symbol_reader: SymbolReader::CTokens(c::CDialect::C),
    family: others::C_FAMILY,
    ..Language::new("c", tree_sitter_c::LANGUAGE)
};

static CPP: Language = Language {
    extensions: &[
        "cc", "cpp", "cxx", "c++", "hh", "hpp", "hxx", "h++", "inl", "ipp", "tcc", "tpp", "cppm",
        "ixx", "cu", "cuh", "ino",
    ],
    scanner: Some(C_SCANNER),
    has_conditional_directives: true,
    symbol_reader: SymbolReader::CTokens(c::CDialect::Cpp),
    family: others::C_FAMILY,
    ..Language::new("cpp", tree_sitter_cpp::LANGUAGE)
};

static JAVA: Language = Language {
    extensions: &["java"],
    interpreters: &["java"],
    respellings: &[
        ("import module ", "import        "),
        ("super(", "supeR("),
        ("this(", "thiS("),
    ],
    rules: &[
        scope("class_declaration", "class"),
        scope("interface_declaration", "interface"),
        scope("annotation_type_declaration", "interface"),
        scope("enum_declaration", "enum"),
        scope("record_declaration", "record"),
        scope("enum_constant", "constant").when("body"),
        leaf("method_declaration", "function").members(Locals),
        leaf("annotation_type_element_declaration", "method"),
        leaf("constructor_declaration", "method").members(Locals),
        leaf("compact_constructor_declaration", "method"),
        leaf("static_initializer", "method")
            .name(":static")
            .body(":block"),
        scope("field_declaration", "field")
            .when("declarator/value/:class_body")
            .name("declarator/name")
            .body("declarator/value/:class_body")
            .keep(MultiLine),
        leaf("field_declaration", "field")
            .name("declarator/name")
            .body("declarator/value")
            .keep(MultiLine),
    ],
    containers: &["enum_body_declarations"],
    anonymous_types: &["class_body"],
    attributes: &[("annotation", "."), ("marker_annotation", ".")],
    prologue: &["package "],
    symbol_reader: SymbolReader::Tree(&others::JAVA),
    family: others::JVM_FAMILY,
    ..Language::new("java", tree_sitter_java::LANGUAGE)
};

static CSHARP: Language = Language {
    extensions: &["cs", "csx"],
    interpreters: &["dotnet", "dotnet-script"],
    preprocessor: Some(directives::blank_directives),
    rules: &[
        scope("namespace_declaration", "namespace"),
        scope("class_declaration", "class"),
        scope("struct_declaration", "struct"),
        scope("interface_declaration", "interface"),
        scope("record_declaration", "record"),
        leaf("enum_declaration", "enum"),
        leaf("delegate_declaration", "type"),
        leaf("method_declaration", "method"),
        leaf("local_function_statement", "function"),
        leaf("constructor_declaration", "method"),
        leaf("destructor_declaration", "method").called("Finalize"),
        leaf("operator_declaration", "method").name("operator"),
        leaf("conversion_operator_declaration", "method").name(":implicit,explicit"),
        leaf("indexer_declaration", "property")
            .name(":this")
            .body("accessors | value"),
        leaf("property_declaration", "property").body("accessors | value"),
        leaf("event_declaration", "property").body("accessors"),
        leaf("field_declaration", "field")
            .name(":variable_declaration/:variable_declarator/name")
            .keep(MultiLine),
    ],
    containers: &[
        "file_scoped_namespace_declaration",
        "extension_declaration",
        "extension_body",
    ],
    wrappers: &["global_statement"],
    attributes: &[("attribute_list", ".")],
    has_conditional_directives: true,
    symbol_reader: SymbolReader::Tree(&others::CSHARP),
    family: others::CSHARP_FAMILY,
    ..Language::new("csharp", tree_sitter_c_sharp::LANGUAGE)
};

const KOTLIN_MEMBERS: NodePath = ":class_body,enum_class_body";

static KOTLIN: Language = Language {
    extensions: &["kt", "kts"],
    interpreters: &["kotlin", "kscript"],
    respellings: &[("dynamic", "dynamiC"), ("$$\"", "  \"")],
    rewrites: &[
        rewrites::blank_contexts_and_guards,
        rewrites::join_primary_constructors,
        rewrites::terminate_last_members,
    ],
    grammar_gaps: &[("source_file", ".")],
    rules: &[
        scope("class_declaration", "interface")
            .when(":interface")
            .body(KOTLIN_MEMBERS),
        scope("class_declaration", "enum")
            .when(":enum_class_body")
            .body(KOTLIN_MEMBERS),
        scope("class_declaration", "class").body(KOTLIN_MEMBERS),
        scope("object_declaration", "object").body(KOTLIN_MEMBERS),
        leaf("function_declaration", "function")
            .body(":function_body/:block | :function_body/^")
            .members(Locals),
        scope("enum_entry", "constant")
            .when(":class_body")
            .name(":identifier")
            .body(":class_body"),
        scope("property_declaration", "property")
            .when(":object_literal")
            .name(":variable_declaration/^")
            .body(":object_literal/:class_body")
            .keep(MultiLine),
        leaf("secondary_constructor", "method")
            .name(":constructor")
            .body(":block"),
        leaf("anonymous_initializer", "method")
            .name(":init")
            .body(":block"),
        leaf("property_declaration", "property")
            .name(":variable_declaration/^")
            .keep(MultiLine),
        leaf("type_alias", "type").name("type"),
    ],
    containers: &["companion_object", "class_body"],
    anonymous_types: &["class_body"],
    // At the top level, the grammar takes an annotation's arguments for an expression.
    attributes: &[
        ("annotation", "."),
        (
            "annotated_expression",
            "$:parenthesized_expression | $/$:parenthesized_expression",
        ),
    ],
    prologue: &["@file:", "package "],
    symbol_reader: SymbolReader::Tree(&others::KOTLIN),
    family: others::JVM_FAMILY,
    ..Language::new("kotlin", tree_sitter_kotlin_ng::LANGUAGE)
};

static SWIFT: Language = Language {
    extensions: &["swift"],
    interpreters: &["swift"],
    rewrites: &[directives::blank_directives],
    grammar_gaps: &[("source_file", ".")],
    rules: &[
        scope("class_declaration", "extension").when("declaration_kind=extension"),
        scope("class_declaration", "struct").when("declaration_kind=struct"),
        scope("class_declaration", "enum").when("declaration_kind=enum"),
        scope("class_declaration", "class"),
        scope("protocol_declaration", "protocol"),
        leaf("function_declaration", "function"),
        leaf("protocol_function_declaration", "method"),
        leaf("init_declaration", "method"),
        leaf("deinit_declaration", "method").name(":deinit"),
        leaf("subscript_declaration", "method")
            .name(":subscript")
            .body(":computed_property"),
        leaf("property_declaration", "property")
            .name("name/bound_identifier")
            .body("computed_value")
            .keep(MultiLine),
        leaf("typealias_declaration", "type"),
        leaf("macro_declaration", "macro").name(":simple_identifier"),
    ],
    attributes: &[("attribute", ".")],
    has_conditional_directives: true,
    symbol_reader: SymbolReader::Tree(&others::SWIFT),
    family: others::SWIFT_FAMILY,
    ..Language::new("swift", tree_sitter_swift::LANGUAGE)
};

static RUBY: Language = Language {
    extensions: &["rb", "rake", "gemspec", "ru", "rbi"],
    files: &["rakefile", "gemfile", "vagrantfile", "podfile", "fastfile"],
    interpreters: &["ruby", "jruby"],
    rules: &[
        scope("module", "module"),
        scope("class", "class"),
        leaf("method", "function"),
        leaf("singleton_method", "function"),
        scope("assignment", "constant")
            .name("left:constant")
            .body("right/block/body | right")
            .keep(MultiLine),
        scope("call", "test")
            .when("?block/method=describe,context,feature,shared_examples,it,specify,scenario,test")
            .name("arguments/^:string,constant,scope_resolution,simple_symbol")
            .body("block/body"),
    ],
    containers: &[
        "singleton_class",
        "body_statement",
        "do_block",
        "if",
        "unless",
        "if_modifier",
        "unless_modifier",
        "then",
        "elsif",
        "else",
        "begin",
    ],
    // For `private def`.
    wrappers: &["call", "argument_list"],
    block_keywords: &[
        "def", "class", "module", "begin", "case", "do", "if", "unless", "while", "until",
    ],
    attributes: &[("call", "?block/method=sig")],
    detached_heredoc: Some("heredoc_body"),
    comments: CommentSyntax::HASH,
    prologue: &[
        "# frozen_string_literal:",
        "# -*-",
        "# coding:",
        "# encoding:",
        "# typed:",
    ],
    symbol_reader: SymbolReader::Tree(&others::RUBY),
    family: others::RUBY_FAMILY,
    has_implicit_return: true,
    ..Language::new("ruby", tree_sitter_ruby::LANGUAGE)
};

static PHP: Language = Language {
    extensions: &["php", "phtml"],
    interpreters: &["php"],
    rules: &[
        scope("namespace_definition", "namespace").when("body"),
        scope("class_declaration", "class"),
        scope("interface_declaration", "interface"),
        scope("trait_declaration", "trait"),
        scope("enum_declaration", "enum"),
        leaf("function_definition", "function").members(Locals),
        leaf("method_declaration", "method").members(Locals),
        leaf("const_declaration", "constant")
            .name(":const_element/^")
            .body(":const_element/$")
            .keep(MultiLine),
        leaf("property_declaration", "property")
            .name(":property_element/name/^")
            .body(":property_element/default_value")
            .keep(MultiLine),
    ],
    // From `return_statement` on, these lead to an anonymous class, as in a migration.
    containers: &[
        "namespace_definition",
        "if_statement",
        "else_clause",
        "compound_statement",
        "colon_block",
        "return_statement",
        "object_creation_expression",
        "anonymous_class",
        "declaration_list",
    ],
    anonymous_types: &["declaration_list"],
    attributes: &[("attribute_list", ".")],
    comments: CommentSyntax {
        line: &["//", "#"],
        text_prefixes: &["///", "//", "/**", "/*", "* ", "# "],
        ..CommentSyntax::SLASHES
    },
    prologue: &["<?php declare(", "declare(", "namespace "],
    code_tags: Some(CodeTags {
        open: "<?",
        close: "?>",
        first_line: "<?php",
    }),
    symbol_reader: SymbolReader::Tree(&others::PHP),
    family: others::PHP_FAMILY,
    ..Language::new("php", tree_sitter_php::LANGUAGE_PHP)
};

static SCALA: Language = Language {
    extensions: &["scala", "sc", "sbt"],
    interpreters: &["scala", "scala-cli", "amm"],
    rules: &[
        scope("package_clause", "namespace").when("body"),
        scope("package_object", "object"),
        scope("class_definition", "class"),
        scope("object_definition", "object"),
        scope("trait_definition", "trait"),
        scope("enum_definition", "enum"),
        scope("given_definition", "object").name("name | return_type"),
        scope("extension_definition", "extension")
            .name("parameters/^/type")
            .body("."),
        leaf("function_definition", "function").members(Locals),
        leaf("function_declaration", "function"),
        leaf("type_definition", "type"),
        scope("val_definition", "constant")
            .when("value:instance_expression/:template_body")
            .name("pattern:identifier")
            .body("value/:template_body")
            .keep(MultiLine),
        leaf("val_definition", "constant")
            .name("pattern:identifier")
            .body("value")
            .keep(MultiLine),
    ],
    anonymous_types: &["template_body"],
    attributes: &[("annotation", ".")],
    prologue: &["package "],
    symbol_reader: SymbolReader::Tree(&others::SCALA),
    family: others::JVM_FAMILY,
    has_implicit_return: true,
    ..Language::new("scala", tree_sitter_scala::LANGUAGE)
};

static BASH: Language = Language {
    extensions: &["sh", "bash", "zsh", "ksh"],
    files: &[
        ".bashrc",
        ".bash_profile",
        ".bash_aliases",
        ".profile",
        ".zshrc",
        "pkgbuild",
    ],
    interpreters: &["sh", "bash", "dash", "ash", "zsh", "ksh"],
    scanner: Some(HandWrittenScanner {
        scan: shell::scan,
        unpaired_brackets: shell::unpaired_brackets,
    }),
    // The scanner makes the outline. The grammar and this rule serve to find calls.
    rules: &[leaf("function_definition", "function")],
    comments: CommentSyntax::HASH,
    symbol_reader: SymbolReader::Tree(&others::BASH),
    family: others::BASH_FAMILY,
    ..Language::new("bash", tree_sitter_bash::LANGUAGE)
};

static LUA: Language = Language {
    extensions: &["lua"],
    interpreters: &["lua", "luajit"],
    rules: &[
        leaf("function_declaration", "function").members(Locals),
        leaf("assignment_statement", "function")
            .when(":expression_list/^:function_definition")
            .name(":variable_list/name")
            .body(":expression_list/^/body")
            .members(Locals),
        scope("assignment_statement", "constant")
            .when(":expression_list/^:table_constructor")
            .name(":variable_list/name")
            .body(":expression_list/^")
            .keep(MultiLine),
        leaf("field", "function")
            .when("value:function_definition")
            .body("value/body"),
        scope("function_call", "test")
            .when("name=describe,context,it,test")
            .name("arguments/^:string")
            .body("arguments/:function_definition/body"),
    ],
    containers: &[
        "block",
        "do_statement",
        "if_statement",
        "elseif_statement",
        "else_statement",
        "return_statement",
        "expression_list",
        "table_constructor",
    ],
    wrappers: &["variable_declaration"],
    block_keywords: &["function", "do", "if"],
    comments: CommentSyntax {
        line: &["--"],
        block: Some(("--[[", "]]")),
        text_prefixes: &["-- "],
    },
    symbol_reader: SymbolReader::Tree(&others::LUA),
    family: others::LUA_FAMILY,
    ..Language::new("lua", tree_sitter_lua::LANGUAGE)
};

/// In Elixir every definition is a call.
const fn elixir(rule: Rule, when: NodePath) -> Rule {
    rule.when(when).name(":arguments/^").body(":do_block")
}

const ELIXIR_FUNCTION: NodePath = ":arguments/^:identifier | :arguments/^/target \
    | :arguments/^/?operator=when/left/*:identifier | :arguments/^/operator";

static ELIXIR: Language = Language {
    extensions: &["ex", "exs"],
    interpreters: &["elixir"],
    rules: &[
        elixir(scope("call", "module"), "target=defmodule"),
        elixir(scope("call", "protocol"), "target=defprotocol"),
        elixir(scope("call", "impl"), "target=defimpl")
            .name(":arguments/:keywords/^/value:alias")
            .implements(":arguments/^"),
        elixir(scope("call", "impl"), "target=defimpl"),
        elixir(
            leaf("call", "function"),
            "target=def,defp,defdelegate,defguard,defguardp",
        )
        .name(ELIXIR_FUNCTION),
        elixir(leaf("call", "macro"), "target=defmacro,defmacrop").name(ELIXIR_FUNCTION),
        elixir(
            scope("call", "test"),
            "?:do_block/target=describe,test,property",
        ),
    ],
    containers: &["call", "do_block", "else_block"],
    block_keywords: &["do", "fn"],
    attributes: &[
        (
            "unary_operator",
            "operand/target=doc,spec,impl,tag,deprecated,since",
        ),
        ("call", "target=attr,slot"),
    ],
    comments: CommentSyntax::HASH,
    symbol_reader: SymbolReader::Tree(&others::ELIXIR),
    has_implicit_return: true,
    ..Language::new("elixir", tree_sitter_elixir::LANGUAGE)
};

const fn dart_function(node_kind: &'static str) -> Rule {
    leaf(node_kind, "function")
        .name("signature/name | signature//name$ | signature//operator")
        .body("body/:block | body")
}

static DART: Language = Language {
    extensions: &["dart"],
    interpreters: &["dart"],
    rules: &[
        scope("class_declaration", "class"),
        scope("mixin_declaration", "mixin"),
        scope("enum_declaration", "enum"),
        scope("extension_declaration", "extension").name("name | class"),
        scope("extension_type_declaration", "class").name("name/*:identifier"),
        leaf("type_alias", "type").name(":type_identifier"),
        dart_function("function_declaration"),
        dart_function("getter_declaration"),
        dart_function("setter_declaration"),
        dart_function("method_declaration"),
        dart_function("external_function_declaration"),
        leaf("declaration", "method").name("/name$ | /operator"),
        leaf("top_level_variable_declaration", "variable")
            .name("//name")
            .body("//value")
            .keep(MultiLine),
    ],
    wrappers: &["member_declaration"],
    attributes: &[("annotation", ".")],
    symbol_reader: SymbolReader::Tree(&others::DART),
    family: others::DART_FAMILY,
    ..Language::new("dart", tree_sitter_dart::LANGUAGE)
};

/// In Zig a type is the value of a constant.
const fn zig_type(symbol_kind: &'static str, value: NodePath) -> Rule {
    scope("variable_declaration", symbol_kind)
        .when(value)
        .name(":identifier")
        .body(value)
}

static ZIG: Language = Language {
    extensions: &["zig"],
    rewrites: &[rewrites::blank_clobbers],
    grammar_gaps: &[("source_file", ".")],
    rules: &[
        scope("function_declaration", "type").when("type=type"),
        leaf("function_declaration", "function"),
        zig_type("struct", ":struct_declaration,opaque_declaration"),
        zig_type("enum", ":enum_declaration,error_set_declaration"),
        zig_type("union", ":union_declaration"),
        leaf("variable_declaration", "constant")
            .when(":const,var")
            .name(":identifier")
            .keep(Notable),
        leaf("test_declaration", "test")
            .name(":string,identifier")
            .unnamed("test")
            .body(":block"),
    ],
    // These lead to the members of a generic type.
    containers: &[
        "expression_statement",
        "return_expression",
        "struct_declaration",
        "union_declaration",
    ],
    comments: CommentSyntax {
        block: None,
        ..CommentSyntax::SLASHES
    },
    prologue: &["//!"],
    symbol_reader: SymbolReader::Tree(&others::ZIG),
    family: others::ZIG_FAMILY,
    ..Language::new("zig", tree_sitter_zig::LANGUAGE)
};

pub(super) const SQL_COMMENTS: CommentSyntax = CommentSyntax {
    line: &["--", "#"],
    text_prefixes: &["/**", "/*", "* ", "# ", "-- "],
    ..CommentSyntax::SLASHES
};

static SQL: Language = Language {
    extensions: &["sql", "psql", "pgsql", "ddl"],
    scanner: Some(HandWrittenScanner {
        scan: sql::scan,
        // SQL has no syntax check.
        unpaired_brackets: |_| Vec::new(),
    }),
    comments: SQL_COMMENTS,
    ..Language::without_grammar("sql")
};

static VUE: Language = Language {
    extensions: &["vue"],
    scripts: Some(component::scripts),
    has_only_blocks: true,
    symbol_reader: SymbolReader::Tree(&javascript::FORMS),
    family: javascript::FAMILY,
    ..Language::without_grammar("vue")
};

static SVELTE: Language = Language {
    extensions: &["svelte"],
    scripts: Some(component::scripts),
    symbol_reader: SymbolReader::Tree(&javascript::FORMS),
    family: javascript::FAMILY,
    ..Language::without_grammar("svelte")
};

static TERRAFORM: Language = Language {
    extensions: &["tf", "tfvars", "tofu"],
    rules: &[
        scope("block", "locals")
            .when("^=locals")
            .named_by(Labels)
            .body("."),
        leaf("block", "resource")
            .when("^=resource,data")
            .named_by(Labels)
            .body("."),
        leaf("block", "declaration").named_by(Labels).body("."),
        leaf("attribute", "constant")
            .name("^")
            .body("$")
            .keep(MultiLine),
    ],
    containers: &["body"],
    comments: CommentSyntax {
        line: &["#", "//"],
        text_prefixes: &["//", "/**", "/*", "* ", "# "],
        ..CommentSyntax::SLASHES
    },
    ..Language::new("terraform", tree_sitter_hcl::LANGUAGE)
};

static PROTOBUF: Language = Language {
    extensions: &["proto"],
    rules: &[
        scope("message", "message")
            .name(":message_name")
            .body(":message_body"),
        leaf("enum", "enum").name(":enum_name").body(":enum_body"),
        scope("service", "service").name(":service_name").body("."),
        leaf("rpc", "method").name(":rpc_name").body("?:{"),
        leaf("extend", "extension")
            .name(":full_ident")
            .body(":message_body"),
    ],
    prologue: &["syntax ", "edition "],
    ..Language::new("protobuf", tree_sitter_proto::LANGUAGE)
};

/// One-line rules stay together, since a stylesheet can have thousands.
const fn css(rule: Rule, body: NodePath) -> Rule {
    rule.named_by(Selector)
        .when(body)
        .body(body)
        .keep(MultiLine)
}

static CSS: Language = Language {
    extensions: &["css"],
    grammar_gaps: &[("stylesheet", ".")],
    rules: &[
        css(leaf("rule_set", "style"), ":block"),
        css(leaf("keyframes_statement", "style"), ":keyframe_block_list"),
        css(scope("media_statement", "style"), ":block"),
        css(scope("supports_statement", "style"), ":block"),
        css(scope("scope_statement", "style"), ":block"),
        css(scope("at_rule", "style"), ":block"),
    ],
    comments: CommentSyntax {
        line: &[],
        ..CommentSyntax::SLASHES
    },
    prologue: &["@charset ", "@import "],
    ..Language::new("css", tree_sitter_css::LANGUAGE)
};
