//! The messages of `onnx.proto`, with only the fields that are read.
//!
//! Lists are decoded as they are walked, so a file takes no memory beyond its own bytes. Messages that
//! stay as bytes are decoded only if a cut needs them.

use femtopb::item_encoding::{self, Bytes, Double, Float, Int32, Int64, UInt64};
use femtopb::{Message, Repeated, UnknownFields};

type Messages<'a, M> = Repeated<'a, M, item_encoding::Message<'a, M>>;
type Undecoded<'a> = Repeated<'a, &'a [u8], Bytes>;
type Names<'a> = Repeated<'a, &'a str, item_encoding::String>;

macro_rules! messages {
    ($($name:ident { $($field:ident: $type:ty = ($($encoding:tt)*),)* })*) => {$(
        #[derive(Clone, Message)]
        pub struct $name<'a> {
            $(#[femtopb($($encoding)*)] pub $field: $type,)*
            #[femtopb(unknown_fields)]
            others: UnknownFields<'a>,
        }
    )*};
}

messages! {
    Model {
        graph: Option<Graph<'a>> = (message, optional, tag = 7),
        opsets: Messages<'a, Opset<'a>> = (message, repeated, tag = 8),
    }
    Opset {
        domain: &'a str = (string, tag = 1),
        version: i64 = (int64, tag = 2),
    }
    Graph {
        nodes: Undecoded<'a> = (bytes, repeated, tag = 1),
        initializers: Undecoded<'a> = (bytes, repeated, tag = 5),
        inputs: Undecoded<'a> = (bytes, repeated, tag = 11),
        outputs: Undecoded<'a> = (bytes, repeated, tag = 12),
        value_infos: Undecoded<'a> = (bytes, repeated, tag = 13),
        sparse_initializers: Undecoded<'a> = (bytes, repeated, tag = 15),
    }
    Node {
        inputs: Names<'a> = (string, repeated, tag = 1),
        outputs: Names<'a> = (string, repeated, tag = 2),
        name: &'a str = (string, tag = 3),
        operator: &'a str = (string, tag = 4),
        attributes: Messages<'a, Attribute<'a>> = (message, repeated, tag = 5),
        domain: &'a str = (string, tag = 7),
    }
    Attribute {
        name: &'a str = (string, tag = 1),
        float: f32 = (float, tag = 2),
        int: i64 = (int64, tag = 3),
        text: &'a [u8] = (bytes, tag = 4),
        tensor: &'a [u8] = (bytes, tag = 5),
        graph: &'a [u8] = (bytes, tag = 6),
        floats: Repeated<'a, f32, Float> = (float, repeated, tag = 7),
        ints: Repeated<'a, i64, Int64> = (int64, repeated, tag = 8),
        kind: i32 = (int32, tag = 20),
        sparse_tensor: &'a [u8] = (bytes, tag = 22),
    }
    Tensor {
        dims: Repeated<'a, i64, Int64> = (int64, repeated, tag = 1),
        data_type: i32 = (int32, tag = 2),
        floats: Repeated<'a, f32, Float> = (float, repeated, tag = 4),
        int32s: Repeated<'a, i32, Int32> = (int32, repeated, tag = 5),
        int64s: Repeated<'a, i64, Int64> = (int64, repeated, tag = 7),
        name: &'a str = (string, tag = 8),
        raw: &'a [u8] = (bytes, tag = 9),
        doubles: Repeated<'a, f64, Double> = (double, repeated, tag = 10),
        uint64s: Repeated<'a, u64, UInt64> = (uint64, repeated, tag = 11),
        external: Messages<'a, Entry<'a>> = (message, repeated, tag = 13),
        location: i32 = (int32, tag = 14),
    }
    SparseTensor {
        values: &'a [u8] = (bytes, tag = 1),
        indices: &'a [u8] = (bytes, tag = 2),
        dims: Repeated<'a, i64, Int64> = (int64, repeated, tag = 3),
    }
    Entry {
        key: &'a str = (string, tag = 1),
        value: &'a str = (string, tag = 2),
    }
    ValueInfo {
        name: &'a str = (string, tag = 1),
        kind: Option<Type<'a>> = (message, optional, tag = 2),
    }
    Type {
        tensor: Option<TensorType<'a>> = (message, optional, tag = 1),
    }
    TensorType {
        data_type: i32 = (int32, tag = 1),
        shape: Option<Shape<'a>> = (message, optional, tag = 2),
    }
    Shape {
        dims: Messages<'a, Dimension<'a>> = (message, repeated, tag = 1),
    }
    Dimension {
        extent: i64 = (int64, tag = 1),
    }
}

/// The domain of ONNX's own operators has two names.
pub fn is_standard(domain: &str) -> bool {
    matches!(domain, "" | "ai.onnx")
}
