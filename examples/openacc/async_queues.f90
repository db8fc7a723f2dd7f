! A time limit of its own: a wait that never returns counts as a hang after
! twenty seconds.
! farm-timeout: 20s
program async_queues
  implicit none
  integer, parameter :: n = 1000
  integer :: a(n), b(n), i

  !$acc data create(a) copyout(b)
  !$acc parallel loop present(a) async(1)
  do i = 1, n
    a(i) = i
  end do

  !$acc wait(1) async(2)
  !$acc parallel loop present(a, b) async(2)
  do i = 1, n
    b(i) = 2*a(i)
  end do
  !$acc wait
  !$acc end data

  do i = 1, n
    if (b(i) /= 2*i) stop 1
  end do
end program async_queues
