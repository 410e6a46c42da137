"""Functions that mean the same in TensorFlow 1, but name or order their arguments otherwise."""

import feedline as fl
from feedline.compat._names.spelling import REQUIRED, with_signature

_REDUCTION = "input_tensor axis keepdims name reduction_indices:axis keep_dims:keepdims"
reduce_all = with_signature(fl.reduce_all, _REDUCTION)
reduce_any = with_signature(fl.reduce_any, _REDUCTION)
reduce_logsumexp = with_signature(fl.reduce_logsumexp, _REDUCTION)
reduce_max = with_signature(fl.reduce_max, _REDUCTION)
reduce_mean = with_signature(fl.reduce_mean, _REDUCTION)
reduce_min = with_signature(fl.reduce_min, _REDUCTION)
reduce_prod = with_signature(fl.reduce_prod, _REDUCTION)
reduce_sum = with_signature(fl.reduce_sum, _REDUCTION)
argmax = with_signature(fl.argmax, "input axis name dimension:axis output_type")
argmin = with_signature(fl.argmin, "input axis name dimension:axis output_type")
arg_max = with_signature(fl.argmax, "input dimension:axis output_type name", dimension=REQUIRED)
arg_min = with_signature(fl.argmin, "input dimension:axis output_type name", dimension=REQUIRED)
bincount = with_signature(fl.math.bincount, "arr weights minlength maxlength dtype")
count_nonzero = with_signature(
    fl.math.count_nonzero,
    "input_tensor:input axis keepdims dtype name reduction_indices:axis keep_dims:keepdims input",
)
moments = with_signature(fl.nn.moments, "x axes shift name keep_dims:keepdims keepdims")
norm = with_signature(fl.norm, "tensor ord axis keepdims name keep_dims:keepdims")
softmax = with_signature(fl.math.softmax, "logits axis name dim:axis")
log_softmax = with_signature(fl.math.log_softmax, "logits axis name dim:axis")
depthwise_conv2d = with_signature(
    fl.nn.depthwise_conv2d, "input filter strides padding rate:dilations name data_format dilations"
)

boolean_mask = with_signature(fl.boolean_mask, "tensor mask name axis")
convert_to_tensor = with_signature(
    fl.convert_to_tensor, "value dtype name preferred_dtype:dtype_hint dtype_hint"
)
expand_dims = with_signature(fl.expand_dims, "input axis name dim:axis")
gather = with_signature(fl.gather, "params indices validate_indices name axis batch_dims")
gather_nd = with_signature(fl.gather_nd, "params indices name batch_dims bad_indices_policy")
ones_like = with_signature(fl.ones_like, "tensor:input dtype name optimize:", optimize=True)
zeros_like = with_signature(fl.zeros_like, "tensor:input dtype name optimize:", optimize=True)
pad = with_signature(fl.pad, "tensor paddings mode name constant_values")
shape = with_signature(fl.shape, "input name out_type")
size = with_signature(fl.size, "input name out_type")
squeeze = with_signature(fl.squeeze, "input axis name squeeze_dims:axis")
transpose = with_signature(fl.transpose, "a perm name conjugate")
py_func = with_signature(
    fl.numpy_function, "func inp Tout stateful name", func=REQUIRED, inp=REQUIRED, Tout=REQUIRED
)
assert_all_finite = with_signature(fl.debugging.assert_all_finite, "t:x msg:message name x message")

crop_and_resize = with_signature(
    fl.image.crop_and_resize,
    "image boxes box_ind:box_indices crop_size method extrapolation_value name box_indices",
    crop_size=None,
)
draw_bounding_boxes = with_signature(
    fl.image.draw_bounding_boxes, "images boxes name colors", colors=None
)

decode_csv = with_signature(
    fl.io.decode_csv,
    "records record_defaults field_delim use_quote_delim name na_value select_cols",
)
decode_raw = with_signature(
    fl.io.decode_raw, "input_bytes out_type little_endian name bytes:input_bytes", out_type=None
)
parse_example = with_signature(fl.io.parse_example, "serialized features name example_names")
parse_single_example = with_signature(
    fl.io.parse_single_example, "serialized features name example_names"
)

multinomial = with_signature(
    fl.random.categorical, "logits num_samples seed name output_dtype:dtype"
)
stateless_multinomial = with_signature(
    fl.random.stateless_categorical, "logits num_samples seed output_dtype:dtype name"
)

sparse_concat = with_signature(
    fl.sparse.concat,
    "axis sp_inputs name expand_nonconcat_dim:expand_nonconcat_dims concat_dim:axis "
    "expand_nonconcat_dims",
    axis=REQUIRED,
    expand_nonconcat_dim=False,
)

length = with_signature(fl.strings.length, "input name unit")
reduce_join = with_signature(
    fl.strings.reduce_join,
    "inputs axis keep_dims:keepdims separator name reduction_indices:axis keepdims",
)
substr = with_signature(fl.strings.substr, "input pos len name unit")
to_number = with_signature(fl.strings.to_number, "string_tensor:input out_type name input")
