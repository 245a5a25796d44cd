//! A statement's parameters. All that comes from a user travels as one of these.

use tokio_postgres::types::{ToSql, Type};

/// A value whose SQL type is known beforehand. Such a statement needs no name on the server, which a
/// pooler would lose.
pub(crate) trait Value: ToSql + Send + Sync + 'static {
    const TYPE: Type;
}

macro_rules! sql_types {
    ($($rust:ty => $sql:ident),*) => {$(
        impl Value for $rust {
            const TYPE: Type = Type::$sql;
        }
    )*};
}
sql_types!(bool => BOOL, i32 => INT4, i64 => INT8, f32 => FLOAT4, f64 => FLOAT8, String => TEXT);
sql_types!(Vec<u8> => BYTEA, Vec<Vec<u8>> => BYTEA_ARRAY);
sql_types!(Vec<i32> => INT4_ARRAY, Vec<i64> => INT8_ARRAY, Vec<f32> => FLOAT4_ARRAY);

impl<T: Value> Value for Option<T> {
    const TYPE: Type = T::TYPE;
}

/// The parameters of one statement, or the columns of one row.
#[derive(Default)]
pub(crate) struct Values(Vec<(Box<dyn ToSql + Send + Sync>, Type)>);

impl Values {
    /// Adds `value`, and returns what stands for it in the statement.
    pub fn bind<T: Value>(&mut self, value: T) -> String {
        self.push(value);
        format!("${}", self.0.len())
    }

    pub fn push<T: Value>(&mut self, value: T) {
        self.0.push((Box::new(value), T::TYPE));
    }

    pub(super) fn typed(&self) -> Vec<(&(dyn ToSql + Sync), Type)> {
        self.0.iter().map(|(value, kind)| (&**value as _, kind.clone())).collect()
    }
}

/// The parameters `$1`, `$2` and so on.
macro_rules! values {
    ($($value:expr),* $(,)?) => {{
        #[allow(unused_mut, reason = "there may be none")]
        let mut values = $crate::postgres::client::Values::default();
        $(values.push($value);)*
        values
    }};
}
pub(crate) use values;
