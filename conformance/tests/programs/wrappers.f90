program wrappers
  use hdf5
  use h5lt
  use h5ds
  use h5im
  implicit none
  integer(hid_t) :: file, space, creation, data, scale
  integer(hsize_t) :: dims(2) = [3, 2]
  integer :: status, values(3, 2), links, storage, order, i
  real(8) :: as_reals(3, 2)
  character(len=8) :: unit = ''

  values = reshape([(i * i, i = 1, 6)], [3, 2])
  call h5open_f(status); call check()
  call h5fcreate_f('wrapped.h5', H5F_ACC_TRUNC_F, file, status); call check()
  call h5screate_simple_f(2, dims, space, status); call check()
  call h5pcreate_f(H5P_DATASET_CREATE_F, creation, status); call check()
  call h5pset_chunk_f(creation, 2, dims, status); call check()
  call h5pset_deflate_f(creation, 4, status); call check()
  call h5dcreate_f(file, 'data', H5T_STD_I16BE, space, data, status, creation); call check()
  call h5dwrite_f(data, H5T_NATIVE_INTEGER, values, dims, status); call check()
  call h5dread_f(data, H5T_NATIVE_DOUBLE, as_reals, dims, status); call check()

  call h5ltmake_dataset_f(file, 'x', 1, dims, H5T_NATIVE_INTEGER, values(:, 1), status); call check()
  call h5ltset_attribute_int_f(file, 'x', 'range', [1, 9], 2_size_t, status); call check()
  call h5ltset_attribute_string_f(file, 'x', 'unit', 'metre', status); call check()
  call h5ltget_attribute_string_f(file, 'x', 'unit', unit, status); call check()
  call h5dopen_f(file, 'x', scale, status); call check()
  call h5dsattach_scale_f(data, scale, 1, status); call check()
  call h5immake_image_8bit_f(file, 'image', dims(1), dims(2), reshape(values, [6]), status); call check()
  call h5gget_info_f(file, storage, links, order, status); call check()
  print *, as_reals, unit, links

  call h5dclose_f(scale, status); call check()
  call h5dclose_f(data, status); call check()
  call h5fclose_f(file, status); call check()
  call h5close_f(status); call check()
contains
  subroutine check()
    if (status < 0) error stop 'a call failed'
  end subroutine
end program
