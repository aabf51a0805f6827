; Removes the app's files by the list that came with them, so that nothing else in their folder is lost.

!define LIST_NAME "installed.txt"
!define UNINSTALLER "Uninstall.exe"

; Windows refuses to open a running program for writing.
!macro NoteIfRunning program
    ${If} ${FileExists} "${program}"
        ClearErrors
        FileOpen $1 "${program}" a
        ${If} ${Errors}
            StrCpy $0 running
        ${Else}
            FileClose $1
        ${EndIf}
    ${EndIf}
!macroend

; The app is never ended from here: it may hold unsaved work. With /S, the exit code is then 2.
!macro WaitUntilClosed folder
    ${Do}
        StrCpy $0 closed
        !insertmacro NoteIfRunning "${folder}\python\${NAME}.exe"
        !insertmacro NoteIfRunning "${folder}\python\python.exe"
        ${If} $0 == closed
            ${Break}
        ${EndIf}
        ${If} ${Cmd} `MessageBox MB_RETRYCANCEL|MB_ICONEXCLAMATION \
            "${TITLE} is still running. Close its windows, stop any studio command, then choose Retry." \
            /SD IDCANCEL IDCANCEL`
            SetErrorLevel 2
            Quit
        ${EndIf}
    ${Loop}
!macroend

; A function, because in a section each turn of the loop would redraw the progress bar.
!macro DefineRemoveListed prefix
    Function ${prefix}RemoveListed
        Pop $3
        ClearErrors
        FileOpen $0 "$3\${LIST_NAME}" r
        ${If} ${Errors}
            Return
        ${EndIf}
        DetailPrint "Removing the installed version"
        SetDetailsPrint none
        ${Do}
            FileReadUTF16LE $0 $1
            StrCpy $1 $1 -2 ; Without CR LF.
            StrCpy $2 $1 "" -1
            ${If} $1 == ""
                ${Break}
            ${ElseIf} $2 == "\"
                RMDir "$3\$1"
            ${Else}
                Delete "$3\$1"
            ${EndIf}
        ${Loop}
        FileClose $0
        SetDetailsPrint both
    FunctionEnd
!macroend
!insertmacro DefineRemoveListed ""
!insertmacro DefineRemoveListed un.

!macro RemoveListed folder
    Push "${folder}"
    !ifdef __UNINSTALL__
        Call un.RemoveListed
    !else
        Call RemoveListed
    !endif
!macroend

!macro RemoveApp folder
    !insertmacro RemoveListed "${folder}"
    Delete "${folder}\${LIST_NAME}"
    Delete "${folder}\${UNINSTALLER}"
    ; A folder cannot go while it is the current one.
    SetOutPath $TEMP
    RMDir "${folder}"
!macroend
