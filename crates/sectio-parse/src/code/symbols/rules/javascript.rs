//! How JavaScript and TypeScript refer to things.

use tree_sitter::Node;

use crate::code::family::{Family, Library, ModuleSystem, WordList};
use crate::code::name::unquoted;
use crate::code::symbols::form::Form::*;
use crate::code::symbols::form::{Declaration, Forms, NONE, declare};
use crate::code::symbols::walk::Walker;
use crate::code::symbols::{
    BindingKind, Expr, ExprId, FILE_SCOPE, LITERAL, ReferenceKind, UNKNOWN,
};

pub const FAMILY: Family = Family {
    modules: ModuleSystem::Node,
    has_global_names: false,
    constructors: &["constructor"],
    methods_need_receiver: true,
    library: Library {
        builtins: WordList(
            "Array ArrayBuffer BigInt Blob Boolean Buffer Date Document Element Error Event \
            Function Headers JSON Map Math Node Number Object Promise Proxy Record Reflect RegExp \
            Request Response Set String Symbol TypeError URL URLSearchParams Uint8Array WeakMap \
            WeakSet afterAll afterEach beforeAll beforeEach clearInterval clearTimeout console \
            decodeURIComponent describe document encodeURIComponent expect fetch isFinite isNaN it \
            module parseFloat parseInt performance process queueMicrotask require setInterval \
            setTimeout structuredClone test window",
        ),
        unknown: WordList("globalThis ReturnType Parameters InstanceType"),
        transparent: WordList(
            "Promise PromiseLike Awaited Readonly Partial Required NonNullable Omit Pick Exclude \
            Extract",
        ),
        maps: WordList("Map ReadonlyMap WeakMap Record"),
        keeping: WordList("concat filter reverse slice sort splice toSorted values"),
        converting: WordList("Array Map Set WeakMap assign freeze from resolve values"),
        taking: WordList("at find findLast get pop shift"),
        plain: WordList("String Number URL URLSearchParams RegExp Date stringify keys"),
        pairing: WordList("entries"),
        mapping: WordList("map"),
        ..Library::EMPTY
    },
    ..Family::new("javascript")
};

pub static FORMS: Forms = Forms {
    nodes: &[
        ("identifier, type_identifier, this, this_type, super", Name),
        (
            "string, template_string, number, regex, true, false",
            Literal,
        ),
        ("predefined_type", Custom(predefined_type)),
        ("member_expression", Custom(member_access)),
        ("nested_identifier", Member("object", "property")),
        ("nested_type_identifier", Member("module", "name")),
        ("call_expression", Custom(call)),
        ("new_expression", Call("constructor", "arguments/")),
        (
            "jsx_opening_element, jsx_self_closing_element",
            Custom(jsx_element),
        ),
        ("jsx_closing_element", Opaque),
        ("decorator", Call("^:identifier,member_expression", NONE)),
        (TRANSPARENT, Same("^")),
        ("union_type, intersection_type, object_pattern", Same("./")),
        ("ternary_expression", Branches("consequence", "alternative")),
        ("binary_expression", Custom(binary)),
        ("as_expression", Same("^")),
        (
            "as_expression",
            Instance("$:!identifier,object,array,call_expression"),
        ),
        ("type_assertion", Instance("^/^")),
        ("generic_type", Generic("name", "type_arguments/")),
        ("array, array_type", Collection("./")),
        ("subscript_expression", Element("object")),
        ("array_pattern, tuple_type", Tuple("./")),
        (
            "arrow_function, function_expression, generator_function, function_type",
            Function,
        ),
        ("object, object_type", Object),
        ("class", Class),
        (
            "statement_block, for_statement, for_in_statement, catch_clause",
            Block(NONE),
        ),
        ("for_in_statement", Loop("left", "right")),
        ("catch_clause", declare("parameter", NONE, NONE)),
        ("variable_declarator", declare("name", "type", "value")),
        (
            "required_parameter, optional_parameter",
            declare("pattern", "type", "value"),
        ),
        (
            "assignment_pattern, object_assignment_pattern",
            Same("left"),
        ),
        ("pair_pattern", Destructure("key", "value")),
        (
            "shorthand_property_identifier_pattern",
            Destructure(".", NONE),
        ),
        ("type_parameter", Custom(type_parameter)),
        (MEMBERS, Custom(member)),
        ("class_body", Custom(parameter_properties)),
        ("assignment_expression", Custom(assignment)),
        ("return_statement", Return("^")),
        ("import_statement", Custom(import)),
        ("export_statement", Custom(export)),
    ],
    parameters: "parameters//?pattern=!this | parameters/ | parameter",
    supertypes: &[
        ":class_heritage/:extends_clause/value | :class_heritage/^:!implements_clause",
        ":class_heritage/:implements_clause/",
        ":extends_type_clause/type",
    ],
    aliased: "value",
    private: ":accessibility_modifier=private",
    assignment_declares: false,
    ..Forms::DEFAULT
};

const TRANSPARENT: &str = "await_expression, parenthesized_expression, non_null_expression, \
    satisfies_expression, instantiation_expression, type_annotation, parenthesized_type, \
    readonly_type, type_query, constraint, rest_pattern";
const MEMBERS: &str = "pair, shorthand_property_identifier, spread_element, field_definition, \
    public_field_definition, property_signature, index_signature";
/// The name under which a module exports its main value.
const DEFAULT: &str = "default";

fn predefined_type<'t>(walker: &mut Walker<'_, 't>, node: Node<'t>) -> ExprId {
    match walker.text_of(node) {
        "string" | "number" | "boolean" => LITERAL,
        _ => UNKNOWN,
    }
}

fn call<'t>(walker: &mut Walker<'_, 't>, node: Node<'t>) -> ExprId {
    if let Some(specifier) = walker.first(node, "?function=require,import/arguments/^:string") {
        let module = walker.import(specifier);
        return default_or_whole(walker, module);
    }
    if let Some(keyword) = walker.first(node, "function:super") {
        let supertypes = walker.value(keyword);
        let constructor = walker.out.member(supertypes, "constructor");
        let offset = walker.offset_of(keyword);
        walker.out.refer(offset, ReferenceKind::Call, constructor);
        return UNKNOWN;
    }
    // `f.call(receiver)` calls `f`. So does `(0, f)()`, as which compilers write an imported call.
    walker.read_call(
        node,
        "function/?property=call,apply/object \
        | function:parenthesized_expression/^:sequence_expression/$ | function",
        "arguments/",
    )
}

/// CommonJS and ES modules load each other, so either may be meant.
fn default_or_whole(walker: &mut Walker, module: ExprId) -> ExprId {
    let default = walker.out.member(module, DEFAULT);
    walker.out.either(default, module)
}

/// A tag with a small letter is one of HTML's.
fn jsx_element<'t>(walker: &mut Walker<'_, 't>, node: Node<'t>) -> ExprId {
    if let Some(name) = walker.first(node, "name") {
        let written = walker.text_of(name);
        if written.starts_with(char::is_lowercase) && !written.contains('.') {
            walker.skip(name);
        } else {
            walker.refer(name, ReferenceKind::Call);
        }
    }
    UNKNOWN
}

fn binary<'t>(walker: &mut Walker<'_, 't>, node: Node<'t>) -> ExprId {
    let operator = walker.first(node, "operator");
    match operator.map_or("", |operator| walker.text_of(operator)) {
        "||" | "??" => walker.value_at(node, "./"),
        "&&" => {
            walker.value_at(node, "left");
            walker.value_at(node, "right")
        }
        "instanceof" => {
            if let Some(variable) = walker.first(node, "left:identifier") {
                let tested = walker.value_at(node, "right");
                walker.narrow(variable, tested);
            }
            LITERAL
        }
        _ => LITERAL,
    }
}

fn type_parameter<'t>(walker: &mut Walker<'_, 't>, node: Node<'t>) -> ExprId {
    walker.declare_type_parameter(node, "name", "constraint");
    UNKNOWN
}

/// A member of a class, an object or a type. A spread adds the members of another object.
fn member<'t>(walker: &mut Walker<'_, 't>, node: Node<'t>) -> ExprId {
    let scope = walker.context.scope;
    match node.kind() {
        "spread_element" => {
            let spread = walker.value_at(node, "^");
            if node
                .parent()
                .is_some_and(|parent| parent.kind() == "object")
            {
                walker.inherit(spread);
            }
            return walker.out.derived(spread, Expr::Element);
        }
        "index_signature" => {
            let element = walker.value_at(node, "type");
            walker.out.scope_mut(scope).base = walker.out.expression(Expr::Collection(element));
        }
        "shorthand_property_identifier" => {
            let value = walker.read_name(node);
            walker.bind_in(scope, node, value);
        }
        _ => {
            let mut value = walker.value_at(node, "value");
            let is_function = matches!(
                walker.out.symbols().expression(value),
                Expr::Function { .. }
            );
            if !is_function && let Some(declared) = walker.first(node, "type") {
                value = walker.instance_of(declared);
            }
            if let Some(name) = walker.first(node, "key:!computed_property_name | name | property")
            {
                walker.bind_in(scope, name, value);
            }
        }
    }
    UNKNOWN
}

/// `constructor(private pool: Pool)` declares a field.
fn parameter_properties<'t>(walker: &mut Walker<'_, 't>, body: Node<'t>) -> ExprId {
    let path = ":method_definition/?name=constructor/parameters//?:accessibility_modifier,readonly";
    for parameter in walker.all(body, path) {
        if let Some(name) = walker.first(parameter, "pattern:identifier") {
            let value = match walker.first(parameter, "type") {
                Some(declared) => walker.instance_of(declared),
                None => walker.value_at(parameter, "value:new_expression,array,string"),
            };
            walker.bind_field(name, walker.text_of(name), value);
        }
    }
    UNKNOWN
}

/// `exports.name` is the file's own `name`, where [`assignment`] binds it.
fn member_access<'t>(walker: &mut Walker<'_, 't>, node: Node<'t>) -> ExprId {
    if let Some(property) = walker.first(node, "?object=exports,module.exports/property") {
        let name = walker.out.name(walker.text_of(property));
        let value = walker.out.expression(Expr::Name(FILE_SCOPE, name));
        let offset = walker.offset_of(property);
        walker.out.refer(offset, ReferenceKind::Use, value);
        walker.skip_children(node);
        return value;
    }
    walker.read_member(node, "object", "property")
}

fn assignment<'t>(walker: &mut Walker<'_, 't>, node: Node<'t>) -> ExprId {
    if let Some(exports) = walker.first(node, "left=module.exports") {
        walker.skip(exports);
        let value = walker.value_at(node, "right");
        walker.out.scope_mut(FILE_SCOPE).inherits.push(value);
        export_as(walker, node, DEFAULT, value);
        return value;
    }
    if let Some(name) = walker.first(node, "left/?object=exports,module.exports/property") {
        let value = walker.value_at(node, "right");
        walker.bind_in(FILE_SCOPE, name, value);
        return value;
    }
    let parts = Declaration {
        pattern: "left",
        declared_type: NONE,
        value: "right",
    };
    walker.read_assignment(node, parts)
}

fn export_as<'t>(walker: &mut Walker<'_, 't>, node: Node<'t>, name: &str, value: ExprId) {
    let kind = match walker.out.symbols().last_name(value) {
        Some(_) => BindingKind::Alias,
        None => walker.binding_kind(value),
    };
    let name = walker.out.name(name);
    walker
        .out
        .bind(walker.offset_of(node), FILE_SCOPE, name, kind, value);
}

fn import<'t>(walker: &mut Walker<'_, 't>, node: Node<'t>) -> ExprId {
    let Some(specifier) = walker.first(node, "source | :import_require_clause/source") else {
        return UNKNOWN;
    };
    let module = walker.import(specifier);
    for name in walker.all(node, ":import_clause,import_require_clause/:identifier") {
        let value = default_or_whole(walker, module);
        walker.bind_import(name, walker.text_of(name), value);
    }
    for name in walker.all(node, ":import_clause/:namespace_import/^") {
        walker.bind_import(name, walker.text_of(name), module);
    }
    for clause in walker.all(node, ":import_clause/:named_imports/") {
        import_specifier(walker, clause, module);
    }
    walker.skip_children(node);
    UNKNOWN
}

/// `name` or `name as alias`, in an import or a re-export.
fn import_specifier<'t>(walker: &mut Walker<'_, 't>, clause: Node<'t>, module: ExprId) {
    if let Some(name) = walker.first(clause, "name") {
        let alias = walker.first(clause, "alias").unwrap_or(name);
        let value = walker.out.member(module, unquoted(walker.text_of(name)));
        walker.bind_import(clause, walker.text_of(alias), value);
    }
    walker.skip(clause);
}

fn export<'t>(walker: &mut Walker<'_, 't>, node: Node<'t>) -> ExprId {
    let clauses = walker.all(node, ":export_clause/");
    if let Some(specifier) = walker.first(node, "source") {
        let module = walker.import(specifier);
        if let Some(name) = walker.first(node, ":namespace_export/^") {
            walker.skip(name);
            walker.bind_import(name, walker.text_of(name), module);
        } else if clauses.is_empty() {
            walker.inherit(module);
        }
        for clause in clauses {
            import_specifier(walker, clause, module);
        }
        return UNKNOWN;
    }
    for clause in clauses {
        if let Some(alias) = walker.first(clause, "alias") {
            walker.skip(alias);
            let value = walker.value_at(clause, "name");
            export_as(walker, clause, walker.text_of(alias), value);
        }
    }
    if let Some(name) = walker.first(node, "?:default/declaration/name") {
        let value = walker.free_name(walker.text_of(name));
        export_as(walker, node, DEFAULT, value);
    } else if let Some(exported) = walker.first(node, "value") {
        let value = walker.value(exported);
        export_as(walker, exported, DEFAULT, value);
    }
    UNKNOWN
}
