//! Functions that exist only so that the programs which name them load. The headers leave them out.

use crate::ffi::Site;
use crate::prelude::*;

/// Exports functions that fail for lack of a feature, and return the value before their names.
macro_rules! refuse {
    ($feature:literal, $failure:literal: $($name:ident)*) => {$(
        // C passes no argument in a way that its callee must undo, so none need be declared.
        #[unsafe(no_mangle)]
        extern "C" fn $name() -> i64 {
            static SITE: Site = Site::named(stringify!($name));
            SITE.run(&mut || Err(Error::unsupported($feature))).unwrap_or($failure)
        }
    )*};
}

refuse! {
    "VOL connectors other than the native one", -1:
    H5VLattr_close H5VLattr_get H5VLattr_optional H5VLattr_optional_op H5VLattr_read H5VLattr_specific H5VLattr_write
    H5VLblob_get H5VLblob_optional H5VLblob_put H5VLblob_specific H5VLclose_lib_context H5VLcmp_connector_info
    H5VLconnector_info_to_str H5VLconnector_str_to_info H5VLcopy_connector_info H5VLdataset_close H5VLdataset_get
    H5VLdataset_optional H5VLdataset_optional_op H5VLdataset_read H5VLdataset_specific H5VLdataset_write
    H5VLdatatype_close H5VLdatatype_get H5VLdatatype_optional H5VLdatatype_optional_op H5VLdatatype_specific
    H5VLfile_close H5VLfile_get H5VLfile_optional H5VLfile_optional_op H5VLfile_specific H5VLfind_opt_operation
    H5VLfree_lib_state H5VLfree_wrap_ctx H5VLget_cap_flags H5VLget_file_type H5VLget_value H5VLget_wrap_ctx
    H5VLgroup_close H5VLgroup_get H5VLgroup_optional H5VLgroup_optional_op H5VLgroup_specific H5VLinitialize
    H5VLintrospect_get_cap_flags H5VLintrospect_get_conn_cls H5VLintrospect_opt_query H5VLlink_copy H5VLlink_create
    H5VLlink_get H5VLlink_move H5VLlink_optional H5VLlink_optional_op H5VLlink_specific H5VLobject_copy H5VLobject_get
    H5VLobject_optional H5VLobject_optional_op H5VLobject_specific H5VLopen_lib_context H5VLoptional
    H5VLregister_connector H5VLregister_opt_operation H5VLrequest_cancel H5VLrequest_free H5VLrequest_notify
    H5VLrequest_optional H5VLrequest_optional_op H5VLrequest_specific H5VLrequest_wait H5VLrestore_lib_state
    H5VLretrieve_lib_state H5VLterminate H5VLtoken_cmp H5VLtoken_from_str H5VLtoken_to_str
    H5VLunregister_opt_operation H5VLwrap_register
}

refuse! {
    "VOL connectors other than the native one", 0:
    H5VLattr_create H5VLattr_open H5VLdataset_create H5VLdataset_open H5VLdatatype_commit H5VLdatatype_open
    H5VLfile_create H5VLfile_open H5VLget_object H5VLgroup_create H5VLgroup_open H5VLobject H5VLobject_open
    H5VLunwrap_object H5VLwrap_object
}

refuse! {
    "handing selections to a driver", -1:
    H5FDread_from_selection H5FDread_selection H5FDread_vector_from_selection H5FDwrite_from_selection
    H5FDwrite_selection H5FDwrite_vector_from_selection
}
