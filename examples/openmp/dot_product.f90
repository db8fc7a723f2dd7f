! Expected output: the program prints its result and the farm checks it.
! One line must hold these whole tokens.
! farm-expect: dot=171700
program dot
  implicit none
  integer, parameter :: n = 100
  integer :: x(n), y(n), total, i

  do i = 1, n
    x(i) = i
    y(i) = n + 1 - i
  end do

  total = 0
  !$omp target teams distribute parallel do reduction(+: total) &
  !$omp& map(to: x, y) map(tofrom: total)
  do i = 1, n
    total = total + x(i)*y(i)
  end do

  print '(a,i0)', 'dot=', total
end program dot
