/* What this build of the library offers. Build systems read these lines. */
#ifndef H5pubconf_H
#define H5pubconf_H

#define H5_VERSION "2.2.0"
#define H5_PACKAGE_VERSION "2.2.0"

/* The library is Pentad. */
#define H5_HAVE_PENTAD 1

#define H5_HAVE_C99_COMPLEX_NUMBERS 1
#define H5_HAVE_COMPLEX_NUMBERS 1
#define H5_HAVE_DIRECT 1
#define H5_HAVE_FILTER_DEFLATE 1
#define H5_HAVE_FILTER_SZIP 1
@PARALLEL@#define H5_HAVE_THREADSAFE 1
#define H5_IGNORE_DISABLED_FILE_LOCKS 1
#define H5_INCLUDE_HL 1
#define H5_USE_FILE_LOCKING 1

#define H5_SIZEOF_BOOL 1
#define H5_SIZEOF_CHAR 1
#define H5_SIZEOF_DOUBLE __SIZEOF_DOUBLE__
#define H5_SIZEOF_FLOAT __SIZEOF_FLOAT__
#define H5_SIZEOF_INT __SIZEOF_INT__
#define H5_SIZEOF_LONG __SIZEOF_LONG__
#define H5_SIZEOF_LONG_DOUBLE __SIZEOF_LONG_DOUBLE__
#define H5_SIZEOF_LONG_LONG __SIZEOF_LONG_LONG__
#define H5_SIZEOF_SHORT __SIZEOF_SHORT__
#define H5_SIZEOF_SIZE_T __SIZEOF_SIZE_T__
#define H5_SIZEOF_SSIZE_T __SIZEOF_SIZE_T__
#define H5_SIZEOF_UNSIGNED __SIZEOF_INT__

#endif
