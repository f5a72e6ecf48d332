! Prints the mean over events of the muons' summed pt, with stream I/O.
! Usage: gfortran -O2 stream.f90 -o stream && ./stream mnt/Events
program stream
  use, intrinsic :: iso_fortran_env, only: int64, real32, real64
  implicit none
  character(len=4096) :: directory
  integer(int64), allocatable :: offsets(:)
  real(real32), allocatable :: pt(:)
  integer(int64) :: bytes, n_events, event
  real(real64) :: total
  integer :: unit

  call get_command_argument(1, directory)

  open (newunit=unit, file=trim(directory)//'/Muon_pt.offsets', access='stream', action='read', status='old')
  inquire (unit, size=bytes)
  n_events = bytes/8 - 1
  allocate (offsets(0:n_events))
  read (unit) offsets
  close (unit)

  open (newunit=unit, file=trim(directory)//'/Muon_pt.f32', access='stream', action='read', status='old')
  allocate (pt(offsets(n_events)))
  read (unit) pt
  close (unit)

  total = 0
  do event = 1, n_events
    ! Offsets count from 0, and pt from 1.
    total = total + sum(real(pt(offsets(event - 1) + 1:offsets(event)), real64))
  end do
  print '(i0, a, f0.6)', n_events, ' events, mean sum of pt ', total/real(n_events, real64)
end program stream
