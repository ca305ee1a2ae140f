//! How a defence is written in a configuration: a bare name, or a table with a `kind`.

use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::{DeserializeOwned, Error as _};
use serde::ser::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::{Map, Value, json};

use super::DefenceSettings;

pub(super) type Table = Map<String, Value>;

/// Declares [`DefenceSettings`] and everything that goes by a defence's name.
macro_rules! defences {
    ($($name:literal => $variant:ident($settings:ty),)+) => {
        /// One entry of a setup's `defences`.
        #[derive(Clone, Debug, PartialEq)]
        pub(crate) enum DefenceSettings {
            $($variant($settings),)+
        }

        impl DefenceSettings {
            const NAMES: &[&str] = &[$($name),+];

            pub fn name(&self) -> &'static str {
                match self {
                    $(Self::$variant(_) => $name,)+
                }
            }

            fn defence(&self) -> &dyn Defence {
                match self {
                    $(Self::$variant(settings) => settings,)+
                }
            }

            fn defence_mut(&mut self) -> &mut dyn Defence {
                match self {
                    $(Self::$variant(settings) => settings,)+
                }
            }

            fn read(name: &str, table: settings::Table) -> Option<Result<Self, String>> {
                match name {
                    $($name => Some(settings::read(name, table).map(Self::$variant)),)+
                    _ => None,
                }
            }

            fn changed_keys(&self) -> serde_json::Result<settings::Table> {
                match self {
                    $(Self::$variant(settings) => settings::changed_keys(settings),)+
                }
            }

            fn table_schemas(generator: &mut schemars::SchemaGenerator) -> Vec<schemars::Schema> {
                vec![$(settings::table_schema::<$settings>($name, generator)),+]
            }
        }
    };
}
pub(super) use defences;

/// Serde does not say which key held a bad value, so each key is first tried alone.
pub(super) fn read<T>(name: &str, table: Table) -> Result<T, String>
where
    T: DeserializeOwned + JsonSchema,
{
    let schema = schemars::schema_for!(T);
    let properties = schema.get("properties").and_then(Value::as_object);
    let known: Vec<&str> = properties.into_iter().flat_map(Map::keys).map(String::as_str).collect();
    for (key, value) in &table {
        if !known.contains(&key.as_str()) {
            let expected = match known.as_slice() {
                [] => "which has no settings".to_owned(),
                known => format!("expected one of {}", listed(known)),
            };
            return Err(format!("unknown field `{key}` in the {name} defence, {expected}"));
        }
        T::deserialize(json!({ key: value }))
            .map_err(|error| format!("`{key}` in the {name} defence: {error}"))?;
    }
    T::deserialize(Value::Object(table)).map_err(|error| format!("the {name} defence: {error}"))
}

/// The keys whose values are not the default.
pub(super) fn changed_keys<T: Default + Serialize>(settings: &T) -> serde_json::Result<Table> {
    let defaults = serde_json::to_value(T::default())?;
    let mut table = Table::deserialize(serde_json::to_value(settings)?)?;
    table.retain(|key, value| defaults.get(key) != Some(value));
    Ok(table)
}

pub(super) fn table_schema<T: JsonSchema>(name: &str, generator: &mut SchemaGenerator) -> Schema {
    let mut schema = T::json_schema(generator);
    let properties = schema.ensure_object().entry("properties").or_insert_with(|| json!({}));
    properties["kind"] = json!({ "const": name });
    schema.insert("required".to_owned(), json!(["kind"]));
    schema.insert("additionalProperties".to_owned(), false.into());
    schema
}

fn listed(names: &[&str]) -> String {
    names.iter().map(|name| format!("`{name}`")).collect::<Vec<_>>().join(", ")
}

impl<'de> Deserialize<'de> for DefenceSettings {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let (kind, table) = match Value::deserialize(deserializer)? {
            Value::Object(mut table) => (table.shift_remove("kind"), table),
            name => (Some(name), Table::new()),
        };
        let names = listed(Self::NAMES);
        let Some(Value::String(name)) = kind else {
            return Err(D::Error::custom(format!(
                "a defence is a name, or a table whose `kind` is a name: one of {names}"
            )));
        };
        Self::read(&name, table)
            .unwrap_or_else(|| Err(format!("unknown defence `{name}`, expected one of {names}")))
            .map_err(D::Error::custom)
    }
}

impl Serialize for DefenceSettings {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut table = self.changed_keys().map_err(S::Error::custom)?;
        if table.is_empty() {
            return serializer.serialize_str(self.name());
        }
        table.shift_insert(0, "kind".to_owned(), self.name().into());
        table.serialize(serializer)
    }
}

impl JsonSchema for DefenceSettings {
    fn schema_name() -> Cow<'static, str> {
        "Defence".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        let mut forms = vec![json_schema!({ "type": "string", "enum": Self::NAMES })];
        forms.extend(Self::table_schemas(generator));
        json_schema!({
            "description": "A defence's name, or a table with its name as `kind` and its settings.",
            "oneOf": forms,
        })
    }
}
