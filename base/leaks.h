/* base/leaks.h - hides a library's own small leaks from the leak checker. */
#ifndef BASE_LEAKS_H
#define BASE_LEAKS_H

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/lsan_interface.h>
#define EXCUSING_LEAKS(statement) (__lsan_disable(), (statement), __lsan_enable())
#else
#define EXCUSING_LEAKS(statement) (statement)
#endif

#endif
