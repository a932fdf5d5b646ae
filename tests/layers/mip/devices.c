/* Lists the two extensions. */
#include "mip.h"
#include "common/text.h"

#include <stdlib.h>
#include <string.h>

static const cl_name_version added_extensions[] = {
    {CL_MAKE_VERSION(1, 0, 0), "cl_khr_mipmap_image"},
    {CL_MAKE_VERSION(1, 0, 0), "cl_khr_mipmap_image_writes"},
};

size_t device_number(cl_device_id device, cl_device_info name)
{
    union { cl_uint narrow; size_t wide; } value = {.wide = 0};
    size_t size = 0;
    driver->clGetDeviceInfo(device, name, sizeof value, &value, &size);
    return size == sizeof value.narrow ? value.narrow : value.wide;
}

static cl_int CL_API_CALL get_device_info(cl_device_id device, cl_device_info name,
                                          size_t capacity, void *out, size_t *size_out)
{
    size_t size = 0;
    if ((name != CL_DEVICE_EXTENSIONS && name != CL_DEVICE_EXTENSIONS_WITH_VERSION)
        || !device_number(device, CL_DEVICE_IMAGE_SUPPORT)
        || driver->clGetDeviceInfo(device, name, 0, NULL, &size) != CL_SUCCESS)
        return driver->clGetDeviceInfo(device, name, capacity, out, size_out);

    struct text list = {resize(NULL, size + 1), size};
    list.chars[size] = '\0';
    cl_int error = driver->clGetDeviceInfo(device, name, size, list.chars, NULL);
    if (error == CL_SUCCESS) {
        if (name == CL_DEVICE_EXTENSIONS) {
            list.length = strlen(list.chars);
            append(&list, " %s %s", added_extensions[0].name, added_extensions[1].name);
            list.length++;
        } else {
            append_bytes(&list, (const char *)added_extensions, sizeof added_extensions);
        }
        error = answer(list.chars, list.length, capacity, out, size_out);
    }
    free(list.chars);
    return error;
}

void install_devices(cl_icd_dispatch *layer)
{
    layer->clGetDeviceInfo = get_device_info;
}
