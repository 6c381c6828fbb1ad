// The blocks arrive in DI, SI, DX and BX, and the count stays in CX.
TEXT ·call(SB), $16-40
	MOVQ blocks+8(FP), AX
	MOVQ 0(AX), DI
	MOVQ 24(AX), SI
	MOVQ 48(AX), DX
	MOVQ 72(AX), BX
	MOVQ count+16(FP), CX
	MOVQ entry+0(FP), AX
	CMPB flush+24(FP), $0
	JNE  flushing
	CALL AX
	MOVQ CX, ret+32(FP)
	RET

flushing:
	STMXCSR 0(SP)
	MOVL    0(SP), R8
	ORL     $0x8000, R8
	MOVL    R8, 4(SP)
	LDMXCSR 4(SP)
	CALL    AX
	LDMXCSR 0(SP)
	MOVQ    CX, ret+32(FP)
	RET
