test_scripts += tests/front/login.t tests/front/srun_name.t
